/* What a disk holds when its power comes back. */
#include "sim/disk/inode.h"

static void reload(inode *self) {
    self->cached.content = pro__sim_content_copy(&self->stored.content);
    self->cached.attributes = self->stored.attributes;
    pro__sim_table_assign(&self->cached.xattrs, &self->stored.xattrs);
    self->disk->blocks_used += self->cached.content.blocks.count;
}

/* Half a rename can leave a directory with two names. As fsck would, this keeps the first, and
 * removes the names of a file that is stored as having none. */
static void mount_tree(disk *self) {
    ARRAY(inode *) found = {0};
    self->root->names = 1;
    ARRAY_PUSH(found, self->root);
    for (size_t next = 0; next < found.count; next++) {
        inode *each = found.items[next];
        name_table *entries = &each->stored.entries;
        reload(each);
        for (size_t i = 0; i < entries->count;) {
            inode *child = entries->items[i].value;
            bool is_directory = child->type == PRO_FILE_DIRECTORY;
            if (child->is_stored_unnamed || (child->names && is_directory)) {
                pro__sim_table_remove(entries, entries->items[i].name);
                continue;
            }
            if (!child->names++)
                ARRAY_PUSH(found, child);
            child->parent = each;
            each->subdirectories += is_directory;
            i++;
        }
        pro__sim_table_assign(&each->cached.entries, entries);
    }
    free(found.items);
}

void pro__sim_disk_cut_power(disk *self, generator *random, disk_survivors survivors) {
    pro__sim_disk_collect(self);
    LIST_FOR_EACH (link, &self->inodes) {
        inode *each = CONTAINER_OF(link, inode, link);
        pro__sim_inode_cut_power(each, random, survivors);
        pro__sim_content_free(&each->cached.content);
        each->names = each->subdirectories = 0;
    }
    self->blocks_used = 0;
    mount_tree(self);
    pro__sim_disk_collect(self);
}
