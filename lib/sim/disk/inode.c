/* Making and freeing inodes and disks. */
#include "sim/disk/inode.h"
#include "sim/host/host.h"

static void free_state(inode_state *state) {
    pro__sim_content_free(&state->content);
    pro__sim_table_free(&state->entries);
    pro__sim_table_free(&state->xattrs);
}

static void free_inode(inode *self) {
    for (list_link *link; (link = list_pop(&self->changes));)
        free(CONTAINER_OF(link, change, link));
    self->disk->blocks_used -= self->cached.content.blocks.count;
    self->disk->inode_count--;
    list_remove(&self->disk->inodes, &self->link);
    free_state(&self->cached);
    free_state(&self->stored);
    free(self->target);
    free(self);
}

typedef ARRAY(inode *) inode_stack;

static void mark(inode_stack *unvisited, inode *self) {
    if (!self || self->is_marked)
        return;
    self->is_marked = true;
    ARRAY_PUSH(*unvisited, self);
}

void pro__sim_disk_collect(disk *self) {
    inode_stack unvisited = {0};
    LIST_FOR_EACH (link, &self->inodes) {
        inode *each = CONTAINER_OF(link, inode, link);
        if (each->names || !list_is_empty(&each->openers))
            mark(&unvisited, each);
    }
    while (unvisited.count) {
        const inode *next = unvisited.items[--unvisited.count];
        for (size_t i = 0; i < next->stored.entries.count; i++)
            mark(&unvisited, next->stored.entries.items[i].value);
        LIST_FOR_EACH (link, &next->changes)
            for (size_t i = 0; i < 2; i++)
                mark(&unvisited, CONTAINER_OF(link, change, link)->entries[i].target);
    }
    free(unvisited.items);
    LIST_FOR_EACH (link, &self->inodes) {
        inode *each = CONTAINER_OF(link, inode, link);
        if (each->is_marked)
            each->is_marked = false;
        else
            free_inode(each);
    }
    self->collect_at = 2 * self->inode_count + 16;
}

void pro__sim_inode_touch(inode *self, bool modified) {
    pro_time now = pro__sim_host_calendar(self->disk->host);
    pro_time fraction = (now % PRO_SECOND + PRO_SECOND) % PRO_SECOND;
    attributes *times = &self->cached.attributes;
    times->changed = (pro_timestamp){(now - fraction) / PRO_SECOND, fraction};
    if (modified)
        times->modified = times->changed;
}

inode *pro__sim_inode_create(disk *self, pro_file_type type, unsigned permissions) {
    if (self->inode_count >= self->collect_at)
        pro__sim_disk_collect(self);
    inode *made = NEW(inode);
    *made = (inode){.disk = self, .number = ++self->latest_number, .type = type};
    pro__sim_inode_touch(made, true);
    made->cached.attributes.accessed = made->cached.attributes.changed;
    made->cached.attributes.permissions =
        type == PRO_FILE_SYMLINK ? 0777 : permissions & ~(unsigned)DISK_UMASK;
    made->stored.attributes = made->cached.attributes;
    list_append(&self->inodes, &made->link);
    self->inode_count++;
    return made;
}

void pro__sim_inode_drop_if_unused(inode *self) {
    if (self->names || !list_is_empty(&self->openers))
        return;
    self->disk->blocks_used -= self->cached.content.blocks.count;
    pro__sim_content_free(&self->cached.content);
}

uint64_t pro__sim_disk_spare_blocks(const disk *self) {
    uint64_t total = self->host->options.disk_size / BLOCK_BYTES;
    return self->host->disk_fillers ? 0 : total - least(total, self->blocks_used);
}

disk *pro__sim_disk_create(pro_sim_host *host) {
    disk *self = NEW(disk);
    self->host = host;
    self->root = pro__sim_inode_create(self, PRO_FILE_DIRECTORY, 0755);
    self->root->names = 1;
    self->root->parent = self->root;
    return self;
}

void pro__sim_disk_free(disk *self) {
    LIST_FOR_EACH (link, &self->inodes)
        free_inode(CONTAINER_OF(link, inode, link));
    free(self);
}
