/* Group commit, without a timer or a fiber of its own. Committing fibers wait for a mutex. The
 * first writes and syncs everything that is queued, while new records go into a second buffer. Most
 * of the fibers after it find that their records are already durable. */
#include "log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    QUEUE_LIMIT = 1024 * 1024 /* a larger record is queued alone */
};

struct wal {
    pro_handle *file;
    pro_mutex *committing;
    pro_result failure;
    uint64_t durable_size;
    uint64_t last_durable;
    uint64_t last_added;
    size_t queued_size;
    uint8_t *queued;
    uint8_t *writing;
    uint8_t buffers[2][WAL_COMMIT_MAX];
};

static pro_result write_durably(wal *log, const uint8_t *bytes, size_t size) {
    pro_result result = pro_await(pro_write_at(log->file, bytes, size, log->durable_size));
    if (!result.error)
        result = pro_await(pro_sync_data(log->file));
    if (result.error) {
        /* After a failed sync, the page cache can hold bytes that will never reach the disk.
         * Truncate them, so that the next open does not read them as records and append after them.
         */
        pro_await(pro_truncate(log->file, log->durable_size));
        return result;
    }
    log->durable_size += size;
    return result;
}

static void commit_queue(wal *log) {
    uint8_t *batch = log->queued;
    size_t size = log->queued_size;
    uint64_t last = log->last_added;
    log->queued = log->writing;
    log->queued_size = 0;
    log->writing = batch;

    pro_shield_begin(); /* the batch holds other fibers' records too */
    log->failure = write_durably(log, batch, size);
    pro_shield_end();
    if (!log->failure.error)
        log->last_durable = last;
}

pro_result wal_commit(wal *log, uint64_t number) {
    if (number > log->last_added)
        return pro_result_of_error(PRO_EINVAL);
    pro_result lock = pro_await(pro_mutex_lock(log->committing));
    if (lock.error)
        return lock;
    if (number > log->last_durable && !log->failure.error)
        commit_queue(log);
    pro_result_release(&lock);
    return number > log->last_durable ? log->failure : (pro_result){0};
}

uint64_t wal_last_durable(const wal *log) {
    return log->last_durable;
}

pro_result wal_add(wal *log, const void *data, size_t size) {
    if (size > WAL_RECORD_MAX)
        return pro_result_of_error(PRO_ETOOLONG);
    size_t encoded_size = WAL_RECORD_HEADER_SIZE + size;
    while (log->queued_size && log->queued_size + encoded_size > QUEUE_LIMIT) {
        pro_result drained = wal_commit(log, log->last_added);
        if (drained.error)
            return drained;
    }
    if (log->failure.error)
        return log->failure;
    wal_encode_record(log->queued + log->queued_size, (wal_record){++log->last_added, data, size});
    log->queued_size += encoded_size;
    return pro_result_of_number((int64_t)log->last_added);
}

#ifdef _WIN32
#define realpath(path, resolved) _fullpath((resolved), (path), 0)
#define SEPARATOR '\\'
#else
#define SEPARATOR '/'
#endif

/* Makes the file's directory entry durable. The path is resolved first, because a symlink may lead
 * to another folder. */
static pro_result sync_folder_of(const char *path) {
    char *folder = realpath(path, NULL);
    if (!folder)
        return (pro_result){.error = pro_error_from_native(errno), .native = errno};
    strrchr(folder, SEPARATOR)[1] = '\0';
    pro_result result = pro_await(pro_sync_directory(NULL, folder));
    free(folder);
    return result;
}

/* The last writer may have died before any of its syncs, so this repeats them all. */
static pro_result recover(wal *log, const char *path, wal_summary *summary) {
    pro_result result = wal_replay(log->file, NULL, NULL, summary);
    if (!result.error && summary->torn_size)
        result = pro_await(pro_truncate(log->file, summary->intact_size));
    if (result.error)
        return result;
    log->durable_size = summary->intact_size;
    log->last_durable = log->last_added = summary->records;
    if (log->durable_size) {
        result = pro_await(pro_sync_data(log->file));
    } else {
        wal_encode_file_header(log->writing);
        result = write_durably(log, log->writing, WAL_FILE_HEADER_SIZE);
    }
    return result.error ? result : sync_folder_of(path);
}

static pro_result open_locked(wal *log, const char *path, wal_summary *summary) {
    pro_file_info info;
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    pro_result opened = pro_await(pro_open_at(NULL, path, flags, 0666, &info));
    if (opened.error)
        return opened;
    log->file = opened.handle;
    if (info.type != PRO_FILE_REGULAR) {
        snprintf(summary->error_text, sizeof summary->error_text, "not a regular file");
        return pro_result_of_error(WAL_EFORMAT);
    }
    return pro_await(pro_lock_file(log->file, 0));
}

pro_result wal_open(const char *path, wal **log, wal_summary *summary) {
    *log = NULL;
    *summary = (wal_summary){0};
    wal *made = calloc(1, sizeof *made); /* untouched pages use no memory */
    if (!made)
        return pro_result_of_error(PRO_ENOMEM);
    made->queued = made->buffers[0];
    made->writing = made->buffers[1];
    pro_result result = pro_result_of_error(pro_mutex_create(pro_fiber_loop(), &made->committing));
    if (!result.error)
        result = open_locked(made, path, summary);
    if (!result.error)
        result = recover(made, path, summary);
    if (result.error)
        wal_close(made);
    else
        *log = made;
    return result;
}

void wal_close(wal *log) {
    if (!log)
        return;
    if (log->file)
        pro_await(pro_close(log->file)); /* so that the lock is free on return */
    pro_handle_release(log->file);
    pro_mutex_destroy(log->committing);
    free(log);
}
