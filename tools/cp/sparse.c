#include "sparse.h"

#include <string.h>

enum {
    HOLE_SIZE_MIN = 4096
};

static bool is_zero(const char *data, size_t size) {
    return !*data && memcmp(data, data + 1, size - 1) == 0;
}

static pro_result write_run(pro_handle *file, const char *data, size_t size, uint64_t offset) {
    return size ? pro_await(pro_write_at(file, data, size, offset)) : (pro_result){0};
}

pro_result sparse_write(pro_handle *file, const char *data, size_t size, uint64_t offset,
                        size_t alignment) {
    size_t block = alignment > HOLE_SIZE_MIN ? alignment : HOLE_SIZE_MIN;
    size_t start = 0; /* of the data that is still to be written */
    for (size_t at = 0, end; at < size; at = end) {
        end = at + block - (size_t)((offset + at) % block);
        end = end < size ? end : size;
        if (!is_zero(data + at, end - at))
            continue;
        pro_result written = write_run(file, data + start, at - start, offset + start);
        if (written.error)
            return written;
        start = end;
    }
    pro_result written = write_run(file, data + start, size - start, offset + start);
    written.bytes = size;
    return written;
}
