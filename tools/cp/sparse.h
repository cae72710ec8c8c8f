#ifndef CP_SPARSE_H
#define CP_SPARSE_H

#include <proactor/proactor.h>

/* Like awaiting pro_write_at, but leaves out each block that holds only zeros. A block has 4 KiB,
 * or `alignment` if that is more. The caller must set the file's size in the end. */
pro_result sparse_write(pro_handle *file, const char *data, size_t size, uint64_t offset,
                        size_t alignment);

#endif
