/* Which changes reach the disk, and when. This file is the model of docs/storage.md. */
#include "sim/disk/inode.h"

/* Past this, the oldest changes are written back unasked, which bounds the memory. */
#define UNSTORED_BYTES_MAX ((uint64_t)64 << 20)

static void apply(inode_state *state, const change *made) {
    if (made->kind == CHANGE_WRITE)
        pro__sim_content_write(&state->content, made->offset, made->data, made->size);
    else if (made->kind == CHANGE_PUNCH)
        pro__sim_content_punch(&state->content, made->offset, made->size);
    else if (made->kind == CHANGE_RESERVE)
        pro__sim_content_reserve(&state->content, made->offset, made->size);
    else if (made->kind == CHANGE_SIZE)
        pro__sim_content_resize(&state->content, made->size);
    for (const entry_change *each = made->entries; each < made->entries + 2 && each->name; each++) {
        if (each->target)
            pro__sim_table_set(&state->entries, each->name, each->target, 0);
        else
            pro__sim_table_remove(&state->entries, each->name);
    }
}

static size_t footprint_of(const change *made) {
    size_t size = sizeof *made + (made->data ? (size_t)made->size : 0);
    for (size_t i = 0; i < 2 && made->entries[i].name; i++)
        size += strlen(made->entries[i].name) + 1;
    return size;
}

static change *copy_change(const change *made) {
    change *copy = pro__sim_allocate(footprint_of(made));
    char *room = (char *)(copy + 1);
    *copy = *made;
    if (made->data)
        copy->data = memcpy(room, made->data, made->size);
    for (size_t i = 0; i < 2 && made->entries[i].name; i++) {
        copy->entries[i].name = room;
        room = stpcpy(room, made->entries[i].name) + 1;
    }
    return copy;
}

static void forget(inode *self, change *listed) {
    self->unstored_bytes -= footprint_of(listed);
    list_remove(&self->changes, &listed->link);
    free(listed);
}

static change *oldest_of(const inode *self) {
    return list_is_empty(&self->changes) ? NULL : CONTAINER_OF(self->changes.first, change, link);
}

/* Stores the changes up to `last`, and after them all that need not wait. */
static void store_up_to(inode *self, uint64_t last) {
    LIST_FOR_EACH (link, &self->changes) {
        change *oldest = CONTAINER_OF(link, change, link);
        if (oldest->number > last && !oldest->is_durable &&
            self->unstored_bytes <= UNSTORED_BYTES_MAX)
            return;
        apply(&self->stored, oldest);
        forget(self, oldest);
    }
}

uint64_t pro__sim_inode_change(inode *self, change made) {
    disk *owner = self->disk;
    if (made.data && !made.data[0] && memcmp(made.data, made.data + 1, made.size - 1) == 0)
        made.data = NULL;
    made.number = ++owner->latest_change;
    list_append(&self->changes, &copy_change(&made)->link);
    self->unstored_bytes += footprint_of(&made);
    owner->blocks_used -= self->cached.content.blocks.count;
    apply(&self->cached, &made);
    owner->blocks_used += self->cached.content.blocks.count;
    pro__sim_inode_touch(self, true);
    store_up_to(self, 0);
    return made.number;
}

static void store_attributes(inode *self) {
    self->stored.attributes = self->cached.attributes;
    self->is_stored_unnamed = false;
    pro__sim_table_assign(&self->stored.xattrs, &self->cached.xattrs);
}

void pro__sim_inode_sync(inode *self, uint64_t last, bool with_attributes) {
    store_up_to(self, last);
    if (with_attributes)
        store_attributes(self);
}

void pro__sim_inode_sync_one(inode *self, uint64_t number) {
    const change *oldest = oldest_of(self);
    if (!oldest || oldest->number > number)
        return;
    change *each = CONTAINER_OF(oldest->link.previous, change, link); /* the latest */
    while (each->number > number)
        each = CONTAINER_OF(each->link.previous, change, link);
    each->is_durable |= each->number == number;
    store_up_to(self, 0);
}

/* A write is torn in one of these ways. */
enum {
    KEEP_NOTHING,
    KEEP_EVERYTHING,
    KEEP_THE_START,
    KEEP_ALL_BUT_ONE,
    KEEP_ANY,
    WAYS_TO_TEAR
};

static void store_some_sectors(inode *self, const change *write, generator *random) {
    content *stored = &self->stored.content;
    uint64_t end = write->offset + write->size;
    uint64_t sectors = (end - 1) / SECTOR_BYTES - write->offset / SECTOR_BYTES + 1;
    uint64_t way = draw_below(random, WAYS_TO_TEAR);
    uint64_t missing = draw_below(random, sectors);
    for (uint64_t i = 0, at = write->offset, part; i < sectors; i++, at += part) {
        part = least(end - at, SECTOR_BYTES - at % SECTOR_BYTES);
        if (way == KEEP_EVERYTHING || (way == KEEP_THE_START && i < missing) ||
            (way == KEEP_ALL_BUT_ONE && i != missing) || (way == KEEP_ANY && one_in(random, 2)))
            pro__sim_content_write(stored, at,
                                   write->data ? write->data + (at - write->offset) : NULL, part);
    }
    /* The size is stored apart from the data, and may get there without it. */
    if (stored->size < end && one_in(random, 2))
        stored->size = end;
}

void pro__sim_inode_fail_sync(inode *self, uint64_t first, uint64_t last, generator *random) {
    /* What is stored must not be overtaken later by a change from before it. */
    bool is_in_order = true;
    LIST_FOR_EACH (link, &self->changes) {
        change *each = CONTAINER_OF(link, change, link);
        bool is_covered = !each->is_durable && each->number >= first && each->number <= last;
        bool is_lost = is_covered && each->kind == CHANGE_WRITE;
        is_in_order &= is_lost;
        if (is_in_order)
            store_some_sectors(self, each, random);
        if (is_lost || (is_covered && each->kind == CHANGE_ENTRIES && one_in(random, 2)))
            forget(self, each);
    }
}

void pro__sim_inode_cut_power(inode *self, generator *random, disk_survivors survivors) {
    bool is_random = survivors == SURVIVORS_RANDOM;
    for (change *oldest; (oldest = oldest_of(self)); forget(self, oldest)) {
        if (is_random && oldest->kind == CHANGE_WRITE && !oldest->is_durable)
            store_some_sectors(self, oldest, random);
        else if (oldest->is_durable || survivors == SURVIVORS_ALL ||
                 (is_random && one_in(random, 2)))
            apply(&self->stored, oldest);
    }
    if (survivors == SURVIVORS_ALL || (is_random && one_in(random, 2)))
        store_attributes(self);
}
