/* Advisory locks, which belong to an open file. */
#include "sim/disk/file.h"

static bool conflict(lock_kind first, lock_kind second) {
    return first && second && (first == LOCK_EXCLUSIVE || second == LOCK_EXCLUSIVE);
}

int pro__sim_file_lock(open_file *self, lock_kind kind) {
    self->lock = LOCK_NONE;
    LIST_FOR_EACH (link, &self->inode->openers)
        if (conflict(kind, CONTAINER_OF(link, open_file, link)->lock))
            return -EBUSY;
    self->lock = kind;
    return 0;
}

static bool overlap(locked_range first, locked_range second) {
    return first.start < second.end && second.start < first.end;
}

static bool is_blocked(const open_file *self, locked_range wanted) {
    LIST_FOR_EACH (link, &self->inode->openers) {
        const open_file *other = CONTAINER_OF(link, open_file, link);
        for (size_t i = 0; other != self && i < other->ranges.count; i++)
            if (overlap(wanted, other->ranges.items[i]) &&
                conflict(wanted.kind, other->ranges.items[i].kind))
                return true;
    }
    return false;
}

static void set_range(open_file *self, locked_range wanted) {
    locked_ranges after = {0};
    for (size_t i = 0; i < self->ranges.count; i++) {
        locked_range held = self->ranges.items[i];
        if (held.start < wanted.start)
            ARRAY_PUSH(after, (locked_range){held.start, least(held.end, wanted.start), held.kind});
        if (held.end > wanted.end)
            ARRAY_PUSH(after, (locked_range){held.start > wanted.end ? held.start : wanted.end,
                                             held.end, held.kind});
    }
    if (wanted.kind)
        ARRAY_PUSH(after, wanted);
    free(self->ranges.items);
    self->ranges = after;
}

int pro__sim_file_lock_range(open_file *self, uint64_t offset, uint64_t size, unsigned flags) {
    lock_kind kind = flags & RANGE_UNLOCK      ? LOCK_NONE
                     : flags & PRO_LOCK_SHARED ? LOCK_SHARED
                                               : LOCK_EXCLUSIVE;
    locked_range wanted = {offset, size ? offset + size : UINT64_MAX, kind};
    if (kind && !(flags & RANGE_TEST) &&
        !(self->flags & (kind == LOCK_SHARED ? PRO_OPEN_READ : PRO_OPEN_WRITE)))
        return -EBADF;
    if (is_blocked(self, wanted))
        return -EBUSY;
    if (!(flags & RANGE_TEST))
        set_range(self, wanted);
    return 0;
}
