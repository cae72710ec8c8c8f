/* Writing commits. A small one that makes the file longer spends much of its time on storing the
 * new size. So it goes over zeros that were written ahead, and past the cache where that is
 * possible. */
#include "store.h"

#include <string.h>

enum {
    BLOCK_SIZE = 4096,
    SMALL_COMMIT_MAX = 64 * 1024, /* for a larger one, the zeros would cost more than they save */
    BLOCKS_SIZE = SMALL_COMMIT_MAX + BLOCK_SIZE,
    FIRST_PREPARATION = 64 * 1024,
    PREPARATION_MAX = 1024 * 1024
};

_Static_assert(BLOCKS_SIZE + PREPARATION_MAX <= WAL_COMMIT_MAX,
               "a reader takes the zeros for a tail");

void wal_store_open_direct(wal_store *store, const char *path) {
    pro_file_info locked, found;
    if (pro_await(pro_stat_handle(store->file, &locked)).error)
        return;
    pro_result opened =
        pro_await(pro_open_at(NULL, path, PRO_OPEN_WRITE | PRO_OPEN_DIRECT, 0, &found));
    if (opened.error)
        return;
    /* By now the path may lead to another file. */
    if (found.device == locked.device && found.inode == locked.inode &&
        pro_file_alignment(opened.handle).offset <= BLOCK_SIZE)
        store->blocks = pro_aligned_allocate(pro_fiber_loop(), BLOCKS_SIZE);
    if (store->blocks)
        store->direct = opened.handle;
    else
        pro_handle_release(opened.handle);
}

static pro_result prepare_past(wal_store *store, uint64_t end) {
    uint64_t from = store->prepared > store->size ? store->prepared : store->size;
    uint64_t ahead = store->next_preparation ? store->next_preparation : FIRST_PREPARATION;
    store->next_preparation = ahead < PREPARATION_MAX ? 2 * ahead : ahead;
    /* If there is no room for all of them, there may still be enough for the commit. */
    pro_result zeros = pro_await(pro_write_zeros(store->file, from, end + ahead - from));
    store->prepared = from + zeros.bytes;
    if (zeros.error)
        return (pro_result){0};
    pro_result synced = pro_await(pro_sync_data(store->file));
    if (store->direct) /* or else the direct writes would have to evict them one by one */
        pro_await(pro_advise(store->file, from, zeros.bytes, PRO_ADVISE_DONT_NEED));
    return synced;
}

static bool load_last_block(wal_store *store) {
    size_t kept = store->size % BLOCK_SIZE;
    if (store->has_last_block || !kept)
        return true;
    pro_result read = pro_await(pro_read_at(store->file, store->blocks, kept, store->size - kept));
    return !read.error && read.bytes == kept;
}

static pro_result write_direct(wal_store *store, const uint8_t *commit, size_t size) {
    size_t kept = store->size % BLOCK_SIZE;
    size_t used = kept + size;
    size_t padded = (size_t)wal_round_up(used, BLOCK_SIZE);
    memcpy(store->blocks + kept, commit, size);
    memset(store->blocks + used, 0, padded - used);
    pro_request write = pro_write_at(store->direct, store->blocks, padded, store->size - kept);
    pro_result result = pro_await(pro_write_with(write, PRO_WRITE_DURABLE));
    memmove(store->blocks, store->blocks + used - used % BLOCK_SIZE, used % BLOCK_SIZE);
    store->has_last_block = true;
    return result;
}

static pro_result write_commit(wal_store *store, const uint8_t *commit, size_t size) {
    uint64_t blocks_end = wal_round_up(store->size + size, BLOCK_SIZE);
    bool is_small = size <= SMALL_COMMIT_MAX;
    if (is_small && blocks_end > store->prepared) {
        pro_result prepared = prepare_past(store, blocks_end);
        if (prepared.error)
            return prepared;
    }
    if (store->direct && is_small && blocks_end <= store->prepared && load_last_block(store))
        return write_direct(store, commit, size);
    store->has_last_block = false;
    return pro_await(
        pro_write_with(pro_write_at(store->file, commit, size, store->size), PRO_WRITE_DURABLE));
}

static void cut_back(wal_store *store) {
    pro_await(pro_truncate(store->file, store->size));
    store->prepared = 0;
}

pro_result wal_store_append(wal_store *store, const uint8_t *commit, size_t size) {
    pro_result result = write_commit(store, commit, size);
    if (result.error)
        cut_back(store);
    else
        store->size += size;
    return result;
}

pro_result wal_store_mark(wal_store *store, uint64_t records, unsigned flags) {
    uint8_t bytes[WAL_MARK_SIZE];
    store->mark.records = records;
    if (store->mark.offset / BLOCK_SIZE == store->size / BLOCK_SIZE)
        store->has_last_block = false;
    wal_encode_mark(bytes, store->mark);
    return pro_await(
        pro_write_with(pro_write_at(store->file, bytes, sizeof bytes, store->mark.offset), flags));
}

static void close_handle(pro_handle *file) {
    if (file)
        pro_await(pro_close(file));
    pro_handle_release(file);
}

void wal_store_close(wal_store *store) {
    if (store->prepared > store->size)
        cut_back(store);
    close_handle(store->direct);
    close_handle(store->file);
    pro_aligned_free(pro_fiber_loop(), store->blocks, BLOCKS_SIZE);
}
