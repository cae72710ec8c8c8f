/* Sectors that go bad. */
#include "sim/disk/inode.h"

#include <inttypes.h>

/* Every stored byte of a file that has a name is as likely as any other. */
static inode *choose(disk *self, uint64_t *offset, generator *random) {
    inode *chosen = NULL;
    uint64_t total = 0;
    LIST_FOR_EACH (link, &self->inodes) {
        inode *each = CONTAINER_OF(link, inode, link);
        uint64_t size = each->names ? each->stored.content.size : 0;
        total += size;
        if (size && draw_below(random, total) < size)
            chosen = each;
    }
    *offset = chosen ? draw_below(random, chosen->stored.content.size) : 0;
    return chosen;
}

/* The sector becomes zeros or noise, or has one bit changed. It never stays as it was. */
static void spoil(char *sector, size_t size, generator *random) {
    char before[SECTOR_BYTES];
    memcpy(before, sector, size);
    uint64_t way = draw_below(random, 3);
    if (way == 0)
        memset(sector, 0, size);
    else if (way == 1)
        draw_bytes(random, sector, size);
    uint64_t bit = draw_below(random, size * 8);
    if (memcmp(before, sector, size) == 0)
        sector[bit / 8] = (char)(sector[bit / 8] ^ 1 << bit % 8);
}

void pro__sim_disk_damage(disk *self, const char *path, uint64_t offset, generator *random) {
    pro_sim_host *host = self->host;
    inode *file = path ? NULL : choose(self, &offset, random);
    if ((path && pro__sim_find(self, (os_place){NULL, path}, 0, &file)) || !file ||
        offset >= file->stored.content.size) {
        pro__sim_note(host->sim, host, NOTE_EVENT, "nothing is stored there");
        return;
    }
    offset -= offset % SECTOR_BYTES;
    char sector[SECTOR_BYTES];
    size_t size = (size_t)least(SECTOR_BYTES, file->stored.content.size - offset);
    pro__sim_content_read(&file->stored.content, offset, sector, size);
    spoil(sector, size, random);
    pro__sim_content_write(&file->stored.content, offset, sector, size);
    content *cached = &file->cached.content;
    self->blocks_used -= cached->blocks.count;
    if (offset < cached->size)
        pro__sim_content_write(cached, offset, sector, least(size, cached->size - offset));
    self->blocks_used += cached->blocks.count;
    pro__sim_note(host->sim, host, NOTE_EVENT, "it is at offset %" PRIu64 " of inode %" PRIu64,
                  offset, file->number);
}
