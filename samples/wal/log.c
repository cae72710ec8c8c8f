/* Group commit, without a timer or a fiber of its own. Committing fibers wait for a mutex. The
 * first writes and syncs everything that is queued, while new records go into a second buffer. Most
 * of the fibers after it find that their records are already durable. */
#include "log.h"
#include "buffer.h"
#include "store.h"

enum {
    QUEUE_LIMIT = 1024 * 1024, /* a larger record is queued alone */
    COMMITS_PER_MARK = 256
};

struct wal {
    wal_store store;
    pro_mutex *committing;
    pro_result failure;
    uint64_t commits;
    uint64_t last_durable;
    uint64_t last_added;
    uint64_t added_size; /* of the file, once all that was added is in it */
    uint32_t queued_records;
    wal_buffer queued;
    wal_buffer writing;
};

static pro_result mark_durable_records(wal *log) {
    pro_result result = {0};
    pro_shield_begin();
    if (log->store.mark.records != log->last_durable)
        result = wal_store_mark(&log->store, log->last_durable, 0);
    pro_shield_end();
    if (result.error && !log->failure.error)
        log->failure = result;
    return result;
}

static void commit_queue(wal *log) {
    wal_buffer batch = log->queued;
    uint64_t last = log->last_added;
    log->queued = log->writing;
    log->queued.size = log->queued_records = 0;
    log->writing = batch;

    pro_shield_begin(); /* the batch holds other fibers' records too */
    log->failure = wal_store_append(&log->store, batch.bytes, batch.size);
    pro_shield_end();
    if (log->failure.error)
        return;
    log->last_durable = last;
    if (++log->commits % COMMITS_PER_MARK == 0)
        mark_durable_records(log);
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

pro_result wal_update_mark(wal *log) {
    pro_result lock = pro_await(pro_mutex_lock(log->committing));
    if (lock.error)
        return lock;
    pro_result result = mark_durable_records(log);
    pro_result_release(&lock);
    return result;
}

uint64_t wal_last_durable(const wal *log) {
    return log->last_durable;
}

pro_result wal_add(wal *log, const void *data, size_t size) {
    if (size > WAL_RECORD_MAX)
        return pro_result_of_error(PRO_ETOOLONG);
    size_t encoded_size = WAL_RECORD_HEADER_SIZE + size;
    while (log->queued.size && log->queued.size + encoded_size > QUEUE_LIMIT) {
        pro_result drained = wal_commit(log, log->last_added);
        if (drained.error)
            return drained;
    }
    if (log->failure.error)
        return log->failure;
    if (!wal_buffer_reserve(&log->queued, encoded_size))
        return pro_result_of_error(PRO_ENOMEM);
    wal_encode_record(log->queued.bytes + log->queued.size,
                      (wal_record){++log->last_added, data, size}, log->queued_records++,
                      log->store.mark.salt, log->added_size);
    log->added_size += encoded_size;
    log->queued.size += encoded_size;
    return pro_result_of_number((int64_t)log->last_added);
}

pro_result wal_open(const char *path, wal **log, wal_summary *summary) {
    *log = NULL;
    *summary = (wal_summary){0};
    wal *made = pro_loop_allocate(pro_fiber_loop(), sizeof *made);
    if (!made)
        return pro_result_of_error(PRO_ENOMEM);
    *made = (wal){0};
    pro_result result = pro_result_of_error(pro_mutex_create(pro_fiber_loop(), &made->committing));
    if (!result.error)
        result = wal_store_open(&made->store, path, summary);
    if (result.error) {
        wal_close(made);
        return result;
    }
    wal_store_open_direct(&made->store, path);
    made->last_durable = made->last_added = summary->end.records;
    made->added_size = made->store.size;
    *log = made;
    return result;
}

void wal_close(wal *log) {
    if (!log)
        return;
    pro_shield_begin();
    if (log->commits) /* no record depends on it, so an error changes nothing */
        wal_store_mark(&log->store, log->last_durable, log->failure.error ? 0 : PRO_WRITE_DURABLE);
    wal_store_close(&log->store);
    pro_shield_end();
    pro_mutex_destroy(log->committing);
    wal_buffer_free(&log->queued);
    wal_buffer_free(&log->writing);
    pro_loop_free(pro_fiber_loop(), log, sizeof *log);
}
