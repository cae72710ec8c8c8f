/* Files. Paths are UTF-8, or on POSIX systems any bytes. */
#ifndef PROACTOR_FILE_H
#define PROACTOR_FILE_H

#include <proactor/handle.h>

PRO_BEGIN_DECLS

enum pro_open_flags {
    PRO_OPEN_READ = 1 << 0, /* implied when PRO_OPEN_WRITE is not set */
    PRO_OPEN_WRITE = 1 << 1,
    PRO_OPEN_CREATE = 1 << 2,
    PRO_OPEN_EXCLUSIVE = 1 << 3, /* create it, and fail if it exists */
    PRO_OPEN_TRUNCATE = 1 << 4,  /* needs PRO_OPEN_WRITE */
    PRO_OPEN_APPEND = 1 << 5,    /* implies PRO_OPEN_WRITE */
    PRO_OPEN_DIRECTORY = 1 << 6, /* fail unless it is one */
    PRO_OPEN_NO_FOLLOW = 1 << 7, /* fail with PRO_ELOOP if the last component is a symlink */
    /* Fail with PRO_EOUTSIDE if the path leaves the directory at any step, through "..", an
     * absolute path or a symlink. */
    PRO_OPEN_BENEATH = 1 << 8
};

typedef enum pro_file_type {
    PRO_FILE_REGULAR,
    PRO_FILE_DIRECTORY,
    PRO_FILE_SYMLINK,
    PRO_FILE_PIPE,
    PRO_FILE_SOCKET,
    PRO_FILE_CHARACTER_DEVICE,
    PRO_FILE_BLOCK_DEVICE,
    PRO_FILE_UNKNOWN
} pro_file_type;

/* A calendar time since 1970 UTC. */
typedef struct pro_timestamp {
    int64_t seconds;
    int64_t nanoseconds;
} pro_timestamp;

typedef struct pro_file_info {
    uint32_t type;        /* a pro_file_type */
    uint32_t permissions; /* the low twelve mode bits */
    uint32_t owner;
    uint32_t group;
    uint64_t size;
    uint64_t allocated_size; /* less than `size` when the file has holes */
    uint64_t device;
    uint64_t inode;
    uint64_t links;
    pro_timestamp accessed;
    pro_timestamp modified;
    pro_timestamp changed;
    uint64_t reserved[7];
} pro_file_info;

/* Completes with a `handle`. `permissions`, less the umask, apply to a file that is created.
 * Opening a named pipe never waits: a reader's first read waits for a writer instead, and a writer
 * without a reader gets PRO_ENODEV. */
PRO_API pro_request pro_open(const char *path, unsigned flags, unsigned permissions);

/* pro_open relative to `directory`, or to the working directory if that is NULL. Unless `info` is
 * NULL it describes the opened file, at no extra cost. */
PRO_API pro_request pro_open_at(pro_handle *directory, const char *path, unsigned flags,
                                unsigned permissions, pro_file_info *info);

/* Describes the file at `path`, following symlinks. */
PRO_API pro_request pro_stat(const char *path, pro_file_info *info);

/* pro_stat relative to `directory`, which may be NULL. With PRO_OPEN_NO_FOLLOW, the only flag that
 * it takes, it describes a symlink itself. */
PRO_API pro_request pro_stat_at(pro_handle *directory, const char *path, unsigned flags,
                                pro_file_info *info);

/* Describes an open file. */
PRO_API pro_request pro_stat_handle(pro_handle *file, pro_file_info *info);

/* Reads `size` bytes at `offset`. It stops short, with success, only at the end of the file, and
 * gives PRO_EOF if there is not one byte. Positioned ops on a file run concurrently. */
PRO_API pro_request pro_read_at(pro_handle *file, void *data, size_t size, uint64_t offset);

/* Writes all `size` bytes at `offset`, or completes with an error and the count so far. */
PRO_API pro_request pro_write_at(pro_handle *file, const void *data, size_t size, uint64_t offset);

/* Makes durable the writes that completed before it was submitted, and the file's metadata. */
PRO_API pro_request pro_sync(pro_handle *file);

/* Writes `size` bytes of `file`, from `offset`, to `to`, in order with its other writes and under
 * the rules of pro_write. A socket that the library made gets them without a copy through user
 * space; a cold disk never blocks the loop. A file that ends early gives PRO_EOF and the count so
 * far. Closing either handle cancels it. */
PRO_API pro_request pro_send_file(pro_handle *to, pro_handle *file, uint64_t offset, uint64_t size);

PRO_END_DECLS

#endif
