/* Reading, writing and syncing an open file, with the faults that strike those calls. */
#include "sim/disk/file.h"

enum {
    SYNC_LATENCIES = 10
};

static int64_t read_file(const open_file *self, const transfer *memory, uint64_t offset) {
    const content *source = &self->inode->cached.content;
    if (pro__sim_strikes(self->object.host, PRO_SIM_READ_ERROR))
        return -EIO;
    uint64_t size = least(memory->size, source->size - least(offset, source->size));
    pro_sim_host *host = self->object.host;
    if (size > 1 && !(self->flags & PRO_OPEN_DIRECT) &&
        pro__sim_strikes(host, PRO_SIM_SHORT_TRANSFER))
        size = (uint64_t)draw_time(&host->random,
                                   (pro_time)size - 1); /* as from a partly filled cache */
    for (size_t i = 0, done = 0, part; done < size; i++, done += part) {
        part = (size_t)least(memory->pieces[i].size, size - done);
        pro__sim_content_read(source, offset + done, memory->pieces[i].data, part);
    }
    return (int64_t)size;
}

/* Gives how much of a write is to be made, or why none is. */
static int64_t admit_write(open_file *self, uint64_t offset, uint64_t size, unsigned flags) {
    pro_sim_host *host = self->object.host;
    const content *target = &self->inode->cached.content;
    if (offset >= FILE_SIZE_MAX)
        return -EFBIG;
    size = least(size, FILE_SIZE_MAX - offset);
    bool may_allocate = !(flags & PRO_WRITE_NO_WAIT);
    size = pro__sim_content_fit(target, offset, size,
                                may_allocate ? pro__sim_disk_spare_blocks(host->disk) : 0);
    if (!size)
        return may_allocate ? -ENOSPC : -EAGAIN;
    if (self->fails_next_write) {
        self->fails_next_write = false;
        return -EIO;
    }
    if (!pro__sim_strikes(host, PRO_SIM_WRITE_ERROR))
        return (int64_t)size;
    size = one_in(&host->random, 2)
               ? 0
               : draw_below(&host->random, size) &
                     ~((UINT64_C(1) << self->object.description.offset_shift) - 1);
    self->fails_next_write = size;
    return size ? (int64_t)size : -EIO;
}

static int make_durable(open_file *self, uint64_t number) {
    pro_sim_host *host = self->object.host;
    pro__sim_disk_wait(host->disk, SYNC_LATENCIES);
    pro__sim_disk_before_change(host->disk);
    if (pro__sim_strikes(host, PRO_SIM_SYNC_ERROR)) {
        pro__sim_inode_fail_sync(self->inode, number, number, &host->random);
        return -EIO;
    }
    pro__sim_inode_sync_one(self->inode, number);
    return 0;
}

static int64_t write_file(open_file *self, const transfer *memory, uint64_t offset,
                          unsigned flags) {
    pro__sim_disk_before_change(self->inode->disk);
    int64_t size = admit_write(self, offset, memory->size, flags);
    if (size < 0)
        return size;
    byte_queue gathered = {0};
    if (memory->count > 1)
        transfer_gather(memory, &gathered, (size_t)size);
    const char *data = memory->count > 1 ? queue_front(&gathered) : memory->pieces->data;
    pro__sim_digest_bytes(self->object.host->sim, data, (size_t)size);
    pro__sim_inode_change(
        self->inode,
        (change){.kind = CHANGE_WRITE, .offset = offset, .size = (uint64_t)size, .data = data});
    pro__sim_queue_free(&gathered);
    return size;
}

static bool is_aligned(const open_file *self, const transfer *memory, uint64_t offset) {
    for (size_t i = 0; i < memory->count; i++)
        if (!os_is_aligned(&self->object.description, memory->pieces[i].data,
                           offset | memory->pieces[i].size))
            return false;
    return true;
}

int64_t pro__sim_file_transfer(open_file *self, const os_call *call) {
    bool writes = call_is_write(call);
    if (!writes && !call_is_read(call))
        return -EINVAL;
    if (!(self->flags & (writes ? PRO_OPEN_WRITE : PRO_OPEN_READ)))
        return -EBADF;
    if (self->inode->type == PRO_FILE_DIRECTORY)
        return -EISDIR;
    transfer memory;
    transfer_init(&memory, call);
    uint64_t offset = call->offset == CALL_NO_OFFSET ? self->position : (uint64_t)call->offset;
    if (writes && self->flags & PRO_OPEN_APPEND)
        offset = self->inode->cached.content.size;
    if (!memory.size || (!writes && offset >= self->inode->cached.content.size))
        return 0;
    if (!is_aligned(self, &memory, offset))
        return -EINVAL;
    unsigned flags = os_call_write_flags(call);
    int64_t size =
        writes ? write_file(self, &memory, offset, flags) : read_file(self, &memory, offset);
    if (size > 0 && call->offset == CALL_NO_OFFSET)
        self->position = offset + (uint64_t)size;
    bool syncs =
        writes && size > 0 && (flags & PRO_WRITE_DURABLE || self->flags & PRO_OPEN_DATA_SYNC);
    int error = syncs ? make_durable(self, self->inode->disk->latest_change) : 0;
    return error ? error : size;
}

int pro__sim_sync(disk *self, os_place place, bool data_only) {
    uint64_t covered = self->latest_change; /* and not what is written while it runs */
    pro__sim_disk_wait(self, SYNC_LATENCIES);
    pro__sim_disk_before_change(self);
    inode *synced;
    int error = pro__sim_find(self, place, 0, &synced);
    if (error || (place.path && synced->type != PRO_FILE_DIRECTORY))
        return error ? error : -ENOTDIR;
    if (pro__sim_strikes(self->host, PRO_SIM_SYNC_ERROR)) {
        pro__sim_inode_fail_sync(synced, 0, covered, &self->host->random);
        return -EIO;
    }
    pro__sim_inode_sync(synced, covered, !data_only);
    return 0;
}

int pro__sim_file_truncate(open_file *self, uint64_t size) {
    if (!(self->flags & PRO_OPEN_WRITE))
        return -EINVAL;
    if (size > FILE_SIZE_MAX)
        return -EFBIG;
    pro__sim_inode_change(self->inode, (change){.kind = CHANGE_SIZE, .size = size});
    return 0;
}

int pro__sim_file_change_space(open_file *self, uint64_t offset, uint64_t size,
                               os_space_change how) {
    disk *owner = self->inode->disk;
    content *cached = &self->inode->cached.content;
    if (!size || !(self->flags & PRO_OPEN_WRITE))
        return size ? -EBADF : 0;
    if (offset > FILE_SIZE_MAX || size > FILE_SIZE_MAX - offset)
        return -EFBIG;
    if (how == SPACE_PUNCH) {
        pro__sim_inode_change(self->inode,
                              (change){.kind = CHANGE_PUNCH, .offset = offset, .size = size});
        return 0;
    }
    if (pro__sim_content_fit(cached, offset, size, pro__sim_disk_spare_blocks(owner)) < size)
        return -ENOSPC;
    pro__sim_inode_change(self->inode,
                          (change){.kind = CHANGE_RESERVE, .offset = offset, .size = size});
    return how == SPACE_EXTEND && offset + size > cached->size
               ? pro__sim_file_truncate(self, offset + size)
               : 0;
}

os_extent pro__sim_file_find_data(const open_file *self, uint64_t offset) {
    const content *cached = &self->inode->cached.content;
    size_t first = pro__sim_content_find(cached, offset / BLOCK_BYTES);
    if (first == cached->blocks.count)
        return (os_extent){0};
    const block *blocks = cached->blocks.items;
    size_t last = first;
    while (last + 1 < cached->blocks.count && blocks[last + 1].index == blocks[last].index + 1)
        last++;
    uint64_t start =
        blocks[first].index * BLOCK_BYTES > offset ? blocks[first].index * BLOCK_BYTES : offset;
    uint64_t end = least((blocks[last].index + 1) * BLOCK_BYTES, cached->size);
    return start < end ? (os_extent){start, end - start} : (os_extent){0};
}
