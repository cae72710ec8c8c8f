#include "sim/disk/content.h"

size_t pro__sim_content_find(const content *self, uint64_t index) {
    size_t low = 0;
    for (size_t high = self->blocks.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->blocks.items[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static block *block_at(const content *self, uint64_t offset) {
    size_t position = pro__sim_content_find(self, offset / BLOCK_BYTES);
    bool exists =
        position < self->blocks.count && self->blocks.items[position].index == offset / BLOCK_BYTES;
    return exists ? &self->blocks.items[position] : NULL;
}

static block *need_block(content *self, uint64_t offset) {
    size_t position = pro__sim_content_find(self, offset / BLOCK_BYTES);
    if (position == self->blocks.count ||
        self->blocks.items[position].index != offset / BLOCK_BYTES)
        ARRAY_INSERT(self->blocks, position, (block){.index = offset / BLOCK_BYTES});
    return &self->blocks.items[position];
}

/* How much of the range is in its first block. */
static size_t part_at(uint64_t offset, uint64_t size) {
    return (size_t)least(size, BLOCK_BYTES - offset % BLOCK_BYTES);
}

uint64_t pro__sim_content_fit(const content *self, uint64_t offset, uint64_t size, uint64_t spare) {
    if (spare >= size / BLOCK_BYTES + 2)
        return size;
    uint64_t fits = 0;
    while (fits < size && (block_at(self, offset + fits) || spare--))
        fits += part_at(offset + fits, size - fits);
    return fits;
}

void pro__sim_content_reserve(content *self, uint64_t offset, uint64_t size) {
    for (uint64_t done = 0; done < size; done += part_at(offset + done, size - done))
        need_block(self, offset + done);
}

void pro__sim_content_write(content *self, uint64_t offset, const char *data, uint64_t size) {
    for (uint64_t done = 0, part; done < size; done += part) {
        uint64_t at = offset + done;
        part = part_at(at, size - done);
        block *target = need_block(self, at);
        if (data && !target->bytes)
            target->bytes = pro__sim_allocate(BLOCK_BYTES);
        if (data)
            memcpy(target->bytes + at % BLOCK_BYTES, data + done, part);
        else if (target->bytes)
            memset(target->bytes + at % BLOCK_BYTES, 0, part);
    }
    if (size && offset + size > self->size)
        self->size = offset + size;
}

void pro__sim_content_read(const content *self, uint64_t offset, char *data, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = part_at(offset + done, size - done);
        const block *source = block_at(self, offset + done);
        if (source && source->bytes)
            memcpy(data + done, source->bytes + (offset + done) % BLOCK_BYTES, part);
        else
            memset(data + done, 0, part);
    }
}

void pro__sim_content_punch(content *self, uint64_t offset, uint64_t size) {
    size_t kept = pro__sim_content_find(self, offset / BLOCK_BYTES);
    uint64_t end = offset + size;
    for (size_t i = kept; i < self->blocks.count; i++) {
        block each = self->blocks.items[i];
        uint64_t start = each.index * BLOCK_BYTES;
        if (start >= offset && start + BLOCK_BYTES <= end) {
            free(each.bytes);
            continue;
        }
        uint64_t from = offset > start ? offset - start : 0;
        if (each.bytes && start < end)
            memset(each.bytes + from, 0, least(end - start, BLOCK_BYTES) - from);
        self->blocks.items[kept++] = each;
    }
    self->blocks.count = kept;
}

void pro__sim_content_resize(content *self, uint64_t size) {
    if (size <= self->size)
        pro__sim_content_punch(self, size, UINT64_MAX - size);
    self->size = size;
}

content pro__sim_content_copy(const content *self) {
    content copy = {.size = self->size};
    for (size_t i = 0; i < self->blocks.count; i++) {
        block each = self->blocks.items[i];
        if (each.bytes)
            each.bytes = memcpy(pro__sim_allocate(BLOCK_BYTES), each.bytes, BLOCK_BYTES);
        ARRAY_PUSH(copy.blocks, each);
    }
    return copy;
}

void pro__sim_content_free(content *self) {
    for (size_t i = 0; i < self->blocks.count; i++)
        free(self->blocks.items[i].bytes);
    free(self->blocks.items);
    *self = (content){0};
}
