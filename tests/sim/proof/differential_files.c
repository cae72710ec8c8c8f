/* Random requests on a few names that keep colliding. */
#include "differential.h"

enum {
    FILES = 4,
    STEPS = 400,
    SIZE_MAX_USED = 9000
};

/* No path leaves the folder, whatever the symlinks and renames make of it. */
static const char *any_path(program *self) {
    static const char *const paths[] = {"a",   "a",   "b",   "b",     "c",  "d",  "d",     "a/b",
                                        "d/a", "d/a", "d/d", "d/d/a", "d/", "a/", "d/./b", "d//c"};
    const char *path = paths[pick(self, COUNT_OF(paths))];
    note(self, " %s", path);
    return path;
}

static unsigned any_number(program *self, uint64_t bound) {
    unsigned number = pick(self, bound);
    note(self, " %u", number);
    return number;
}

static void note_info(program *self, pro_result result, const pro_file_info *info) {
    if (result.error)
        return;
    note(self, "  type %u mode %o\n", info->type, info->permissions & 0777);
    if (info->type != PRO_FILE_DIRECTORY)
        note(self, "  size %d links %d\n", (int)info->size, (int)info->links);
}

static void open_file(program *self, pro_handle **file) {
    static const unsigned choices[] = {0,
                                       PRO_OPEN_WRITE,
                                       PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE,
                                       PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE,
                                       PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE,
                                       PRO_OPEN_WRITE | PRO_OPEN_TRUNCATE,
                                       PRO_OPEN_READ | PRO_OPEN_APPEND | PRO_OPEN_CREATE,
                                       PRO_OPEN_NO_FOLLOW,
                                       PRO_OPEN_BENEATH,
                                       PRO_OPEN_DIRECTORY};
    note(self, "open");
    const char *path = any_path(self);
    pro_result opened =
        perform(self, pro_open_at(self->folder, path, choices[any_number(self, COUNT_OF(choices))],
                                  0666, NULL));
    if (opened.error)
        return;
    if (*file)
        CHECK_OK(pro_block_on(self->loop, pro_close(*file)));
    pro_handle_release(*file);
    *file = opened.handle;
}

static void note_entry(pro_op *op, pro_result result, void *names) {
    (void)op;
    if (result.error)
        return;
    const pro_entry *entry = result.pointer;
    *(unsigned *)names += (entry->info.type + 1) << 4 * (entry->name[0] - 'a');
    pro_result_release(&result);
}

static void list_folder(program *self, const char *path) {
    pro_op op = {0};
    unsigned names = 0;
    CHECK_OK(pro_submit(self->loop, &op, pro_list(self->folder, path, 0), note_entry, &names));
    CHECK_OK(pro_loop_run(self->loop));
    note(self, ": %x\n", names);
}

static void use_name(program *self) {
    static const char *const verbs[] = {"mkdir",    "unlink", "rmdir", "rename",  "link", "symlink",
                                        "readlink", "stat",   "list",  "replace", "copy"};
    pro_handle *folder = self->folder;
    uint32_t verb = pick(self, COUNT_OF(verbs));
    note(self, "%s", verbs[verb]);
    const char *path = any_path(self);
    const char *other = any_path(self);
    unsigned choice = any_number(self, 3);
    pro_file_info info;
    char target[64];
    switch (verb) {
    case 0:
        perform(self, pro_make_directory(folder, path, 0777));
        break;
    case 1:
        perform(self, pro_unlink(folder, path));
        break;
    case 2:
        perform(self, pro_remove_directory(folder, path));
        break;
    case 3:
        /* Kernels differ in which error comes first for a name that also ends in a slash. */
        if (path[strlen(path) - 1] != '/' && other[strlen(other) - 1] != '/')
            perform(self, pro_rename(folder, path, folder, other, choice));
        break;
    case 4:
        perform(self, pro_link(folder, path, folder, other));
        break;
    case 5:
        perform(self, pro_symlink(other, folder, path));
        break;
    case 6:
        perform(self, pro_read_link(folder, path, target, sizeof target));
        break;
    case 7:
        note_info(self,
                  perform(self, pro_stat_at(folder, path, choice ? PRO_OPEN_NO_FOLLOW : 0, &info)),
                  &info);
        break;
    case 8:
        list_folder(self, path);
        break;
    case 9:
        perform(self, pro_replace_file(folder, path, self->pattern, (size_t)choice * 100, 0640));
        break;
    default:
        perform(self, pro_copy_file(folder, path, folder, other, choice ? PRO_COPY_REPLACE : 0));
    }
}

static void use_xattr(program *self, pro_handle *file, unsigned size) {
    char value[16];
    const char *name = any_number(self, 2) ? "user.x" : "user.y";
    unsigned verb = any_number(self, 4);
    if (verb == 0)
        perform(self, pro_get_xattr(file, name, value, size));
    else if (verb == 1)
        perform(self, pro_remove_xattr(file, name));
    else
        perform(self,
                pro_set_xattr(file, name, self->pattern, size, verb == 2 ? PRO_XATTR_CREATE : 0));
}

static void use_file(program *self, pro_handle *file) {
    static const char *const verbs[] = {"read",  "read_at", "write",  "write_at",   "truncate",
                                        "fstat", "lock",    "unlock", "lock_range", "unlock_range",
                                        "chmod", "zeros",   "xattr"};
    uint32_t verb = pick(self, COUNT_OF(verbs) - !self->has_xattrs);
    note(self, "%s", verbs[verb]);
    unsigned offset = any_number(self, SIZE_MAX_USED);
    unsigned size = 1 + any_number(self, SIZE_MAX_USED);
    unsigned lock = size % 2 ? PRO_LOCK_SHARED : 0;
    char data[SIZE_MAX_USED];
    pro_file_info info;
    switch (verb) {
    case 0:
        note_bytes(self, data, perform(self, pro_read_exactly(file, data, size)).bytes);
        break;
    case 1:
        note_bytes(self, data, perform(self, pro_read_at(file, data, size, offset)).bytes);
        break;
    case 2:
        perform(self, pro_write(file, self->pattern + offset, size));
        break;
    case 3:
        perform(self, pro_write_at(file, self->pattern + size, size, offset));
        break;
    case 4:
        perform(self, pro_truncate(file, offset));
        break;
    case 5:
        note_info(self, perform(self, pro_stat_handle(file, &info)), &info);
        break;
    case 6:
        perform(self, pro_lock_file(file, lock));
        break;
    case 7:
        perform(self, pro_unlock_file(file));
        break;
    case 8:
        perform(self, pro_lock_range(file, offset, size, lock));
        break;
    case 9:
        perform(self, pro_unlock_range(file, offset, size));
        break;
    case 10:
        perform(self, pro_set_permissions(file, 0700 | size % 64));
        break;
    case 11:
        perform(self, pro_write_zeros(file, offset, size));
        break;
    default:
        use_xattr(self, file, size % 16);
    }
}

void run_file_program(program *self) {
    pro_handle *files[FILES] = {0};
    for (int i = 0; i < STEPS; i++) {
        uint32_t kind = pick(self, 8);
        pro_handle **file = &files[any_number(self, FILES)];
        note(self, " ");
        if (kind < 3)
            use_name(self);
        else if (kind == 3 || !*file)
            open_file(self, file);
        else
            use_file(self, *file);
    }
    for (size_t i = 0; i < FILES; i++)
        pro_handle_release(files[i]);
}
