/* A log's file, open for appending. All of this runs in a fiber, and one call at a time. */
#ifndef WAL_STORE_H
#define WAL_STORE_H

#include "replay.h"

typedef struct wal_store {
    pro_handle *file;
    uint64_t size; /* where the next commit goes; all before it is durable */
    wal_mark mark;
    uint64_t prepared; /* how far zeros have been written */
    uint64_t next_preparation;
    pro_handle *direct;  /* the same file without the cache, or NULL */
    uint8_t *blocks;     /* memory for a direct write */
    bool has_last_block; /* `blocks` begins with the file's last, partial block */
} wal_store;

/* recover.c. Creates or reopens the log, locks it, drops a torn tail and makes the rest durable, in
 * the present format. `store` starts as zeros, and must be closed even after an error. */
pro_result wal_store_open(wal_store *store, const char *path, wal_summary *summary);

/* Makes commits faster where the system has direct I/O, and otherwise does nothing. */
void wal_store_open_direct(wal_store *store, const char *path);

/* Adds a commit, which is durable on success. After an error, only marking and closing are left. */
pro_result wal_store_append(wal_store *store, const uint8_t *commit, size_t size);

/* Writes the mark, with pro_write_flags. That many `records` must be durable already. */
pro_result wal_store_mark(wal_store *store, uint64_t records, unsigned flags);

/* Gives the prepared space back, and frees the lock. */
void wal_store_close(wal_store *store);

#endif
