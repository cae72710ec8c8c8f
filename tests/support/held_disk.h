/* A disk whose calls return only when the test lets them. It stands in front of a loop's backend,
 * and sends every file call to a worker. POSIX only. */
#ifndef TESTS_SUPPORT_HELD_DISK_H
#define TESTS_SUPPORT_HELD_DISK_H

#include "common.h"

#include <stdatomic.h>

/* A folder that passes for a file system of its own. */
typedef struct held_device {
    const char *folder;
    atomic_bool frozen;    /* calls on it and below it wait */
    atomic_uint held;      /* those that are waiting */
    atomic_size_t bytes;   /* that they are to read or write */
    atomic_size_t largest; /* of all its reads, writes and copies so far */
} held_device;

/* A test has at most one such loop. It must thaw its devices before it ends. */
pro_loop *loop_with_held_disk(const pro_loop_options *options);

/* Makes the folder `name`. A test has at most 16. */
held_device *add_device(pro_loop *loop, const char *name);

/* The path of `name` on the device, from test_alloc. */
const char *path_on(const held_device *device, const char *name);

/* A new file of `size` zeros, kept. */
pro_handle *file_on(pro_loop *loop, const held_device *device, const char *name, size_t size);

#endif
