/* The bytes of a sparse file. */
#ifndef PROACTOR_SIM_DISK_CONTENT_H
#define PROACTOR_SIM_DISK_CONTENT_H

#include "sim/base/containers.h"

enum {
    SECTOR_BYTES = 512,
    BLOCK_BYTES = 4096
};

typedef struct block {
    uint64_t index;
    char *bytes; /* NULL if all are zero */
} block;

/* Zeroed, it is empty. Bytes past `size` are zero. */
typedef struct content {
    ARRAY(block) blocks; /* in order */
    uint64_t size;
} content;

/* The position of the first block at or after `index`. */
size_t pro__sim_content_find(const content *self, uint64_t index);

/* How many of `size` bytes at `offset` can be written with at most `spare` new blocks. */
uint64_t pro__sim_content_fit(const content *self, uint64_t offset, uint64_t size, uint64_t spare);

/* Gives blocks to a range, and leaves the size alone. */
void pro__sim_content_reserve(content *self, uint64_t offset, uint64_t size);

/* Extends the file if need be. A NULL `data` stands for zeros. */
void pro__sim_content_write(content *self, uint64_t offset, const char *data, uint64_t size);

void pro__sim_content_read(const content *self, uint64_t offset, char *data, size_t size);
void pro__sim_content_punch(content *self, uint64_t offset, uint64_t size);
void pro__sim_content_resize(content *self, uint64_t size);
content pro__sim_content_copy(const content *self);
void pro__sim_content_free(content *self);

#endif
