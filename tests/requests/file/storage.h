/* What the tests of files and paths share. Names are relative to a directory handle. */
#ifndef TESTS_REQUESTS_FILE_STORAGE_H
#define TESTS_REQUESTS_FILE_STORAGE_H

#include "support/test.h"

#define BLOCK ((size_t)4096)
#define MIB ((size_t)1 << 20)
#define READ_WRITE (PRO_OPEN_READ | PRO_OPEN_WRITE)

/* These use the `loop` that is in scope. */
#define RUN(request) pro_block_on(loop, (request))
#define DOES(request) CHECK_OK(RUN(request))
#define GIVES(request, error) CHECK_ERROR(RUN(request), (error))

/* The handles are kept. A folder is made in the test's own directory. */
pro_handle *make_folder(pro_loop *loop, const char *name);
pro_handle *open_in(pro_handle *folder, const char *name, unsigned flags);

/* A new file, open for reading and writing. */
pro_handle *make_file(pro_handle *folder, const char *name, const void *data, size_t size);

/* A new file, closed again. */
void put_text(pro_handle *folder, const char *name, const char *text);

/* The file must hold exactly this. */
void expect_file(pro_handle *folder, const char *name, const void *data, size_t size);
void expect_file_text(pro_handle *folder, const char *name, const char *text);

/* A symlink is described itself. */
pro_file_info info_at(pro_handle *folder, const char *name);
pro_file_info info_of(pro_handle *file);
bool exists(pro_handle *folder, const char *name);
unsigned count_entries(pro_handle *folder);

/* Runs a request that some systems cannot do, and then skips the test. */
pro_result run_or_skip(pro_loop *loop, pro_request request);

/* From pro_aligned_allocate, and freed when the test ends. */
char *aligned_memory(pro_loop *loop, size_t size);

/* Opens for direct I/O, or skips the test. */
pro_handle *open_direct(pro_handle *folder, const char *name);

#endif
