/* Opening a log for appending. The last writer may have stopped anywhere, and so may this one: each
 * step leaves a file that the next open can read, and is durable before the next step begins. */
#include "store.h"

#include <stdio.h>
#include <string.h>

#ifdef _WIN32
#define SEPARATORS "/\\:"
#else
#define SEPARATORS "/"
#endif

enum {
    SYMLINKS_MAX = 40,
    COPY_SIZE = 256 * 1024
};

static size_t folder_size(const char *path) {
    size_t size = strlen(path);
    while (size && !strchr(SEPARATORS, path[size - 1]))
        size--;
    return size;
}

/* Follows the symlinks at the end of `path`, which has room for twice PRO_LINK_TARGET_SIZE. */
static pro_result follow_symlinks(char *path) {
    char target[PRO_LINK_TARGET_SIZE];
    for (int i = 0; i <= SYMLINKS_MAX && strlen(path) < sizeof target; i++) {
        pro_result read = pro_await(pro_read_link(NULL, path, target, sizeof target));
        if (read.error)
            return read.error == PRO_EINVAL || read.error == PRO_ENOTSUP ? (pro_result){0} : read;
        memcpy(path + (*target == '/' ? 0 : folder_size(path)), target, (size_t)read.bytes + 1);
    }
    return pro_result_of_error(PRO_ENAMETOOLONG);
}

/* Makes the file's directory entry durable. A symlink may lead to another folder. A failed sync
 * cannot be repeated, so a log without records is then removed, and the next open makes it anew. */
static pro_result sync_name(const char *path, bool has_records) {
    char file[2 * PRO_LINK_TARGET_SIZE], folder[sizeof file];
    snprintf(file, sizeof file, "%s", path);
    pro_result result = follow_symlinks(file);
    if (result.error)
        return result;
    snprintf(folder, sizeof folder, "%.*s", (int)folder_size(file), file);
    result = pro_await(pro_sync_directory(NULL, *folder ? folder : "."));
    if (!has_records && (result.error == PRO_EIO || result.error == PRO_ENOSPC))
        pro_await(pro_unlink(NULL, file));
    return result;
}

/* It syncs all earlier changes too. */
static pro_result write_file_header(const wal_store *store, uint32_t version) {
    uint8_t bytes[WAL_FILE_HEADER_SIZE];
    wal_encode_file_header(bytes, version);
    return pro_await(
        pro_write_with(pro_write_at(store->file, bytes, sizeof bytes, 0), PRO_WRITE_SYNC));
}

/* After a failed sync, the cache can hold bytes that no later sync will store. */
static pro_result write_again(const wal_store *store, uint64_t offset) {
    pro_loop *loop = pro_fiber_loop();
    uint8_t *bytes = pro_loop_allocate(loop, COPY_SIZE);
    pro_result result = pro_result_of_error(bytes ? 0 : PRO_ENOMEM);
    for (; !result.error && offset < store->size; offset += result.bytes) {
        result = pro_await(pro_read_at(store->file, bytes, COPY_SIZE, offset));
        if (!result.error)
            result = pro_await(pro_write_at(store->file, bytes, (size_t)result.bytes, offset));
    }
    pro_loop_free(loop, bytes, COPY_SIZE);
    return result;
}

/* Only the last commit can have missed its sync. */
static pro_result resume(wal_store *store, const wal_cursor *end) {
    pro_result result = {0};
    if (end->records > end->mark.records && end->last_commit)
        result = write_again(store, end->last_commit);
    if (!result.error) /* the same value again mends a copy without risking the other */
        result = wal_store_mark(store, end->mark.records, 0);
    if (!result.error)
        result = write_file_header(store, WAL_VERSION);
    if (!result.error && end->records != end->mark.records)
        result = wal_store_mark(store, end->records, PRO_WRITE_DURABLE);
    return result;
}

/* The file is of version 1 until its mark is durable. To version 1, the mark is a torn tail. A new
 * log takes the same steps, so that no crash leaves a file with more than zeros for a header. */
static pro_result add_mark(wal_store *store, uint64_t records) {
    pro_result result = pro_result_of_error(pro_random(&store->mark.salt, sizeof store->mark.salt));
    store->mark.salt |= 1;
    store->mark.offset = wal_round_up(store->size ? store->size : 1, WAL_MARK_SIZE);
    store->size = store->mark.offset + WAL_MARK_SIZE;
    if (!result.error)
        result = write_file_header(store, 1);
    if (!result.error)
        result = wal_store_mark(store, records, PRO_WRITE_SYNC);
    return result.error ? result : write_file_header(store, WAL_VERSION);
}

static pro_result open_locked(wal_store *store, const char *path, wal_summary *summary) {
    pro_file_info info;
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    pro_result opened = pro_await(pro_open_at(NULL, path, flags, 0666, &info));
    if (opened.error)
        return opened;
    store->file = opened.handle;
    if (info.type != PRO_FILE_REGULAR) {
        snprintf(summary->error_text, sizeof summary->error_text, "not a regular file");
        return pro_result_of_error(WAL_EFORMAT);
    }
    return pro_await(pro_lock_file(store->file, 0));
}

pro_result wal_store_open(wal_store *store, const char *path, wal_summary *summary) {
    pro_result result = open_locked(store, path, summary);
    if (!result.error)
        result = wal_replay(store->file, NULL, NULL, summary);
    if (result.error)
        return result;
    const wal_cursor *end = &summary->end;
    store->size = end->offset;
    store->mark = end->mark;
    result = pro_await(pro_truncate(store->file, store->size));
    if (!result.error)
        result = end->mark.offset ? resume(store, end) : add_mark(store, end->records);
    return result.error ? result : sync_name(path, end->records);
}
