#include "names.h"

#include "folder.h"
#include "report.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SYMLINKS_MAX = 40 /* as in Linux */
};

static char *checked(const path_pair *paths, char *path) {
    if (!path)
        report_no_memory(paths);
    return path;
}

/* Writes the path backwards from `end`, unless that is NULL. Returns its length. */
static size_t write_path(const path_pair *paths, bool destination, char *end) {
    size_t length = 0;
    for (const path_pair *part = paths; part; part = part->folder ? &part->folder->paths : NULL) {
        const char *name = destination ? part->to : part->from;
        size_t size = strlen(name);
        bool needs_slash = part != paths && name[size - 1] != '/';
        length += size + needs_slash;
        if (end)
            memcpy(end - length, name, size); /* NOLINT(bugprone-not-null-terminated-result) */
        if (end && needs_slash)
            (end - length)[size] = '/';
    }
    return length;
}

static char *full_path(const path_pair *paths, bool destination) {
    size_t length = write_path(paths, destination, NULL);
    char *path = calloc(length + 1, 1);
    if (path)
        write_path(paths, destination, path + length);
    return checked(paths, path);
}

char *full_source_path(const path_pair *paths) {
    return full_path(paths, false);
}

char *full_destination_path(const path_pair *paths) {
    return full_path(paths, true);
}

static char *name_beside(const char *path, const char *name) {
    const char *slash = *name == '/' ? NULL : strrchr(path, '/');
    char *joined;
    return asprintf(&joined, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name) < 0
               ? NULL
               : joined;
}

char *name_beside_destination(const path_pair *paths, const char *name) {
    return checked(paths, name_beside(paths->to, name));
}

char *resolved_source_name(const path_pair *paths) {
    char *name = strdup(paths->from);
    for (int followed = 0; name && follows_symlink(paths); followed++) {
        char target[PRO_LINK_TARGET_SIZE];
        pro_result read =
            followed > SYMLINKS_MAX
                ? pro_result_of_error(PRO_ELOOP)
                : pro_await(pro_read_link(source_base(paths), name, target, sizeof target));
        if (read.error == PRO_EINVAL)
            break;
        char *next = read.error ? NULL : name_beside(name, target);
        free(name);
        name = next;
        if (!check(paths, read, "cannot read %F"))
            return NULL;
    }
    return checked(paths, name);
}
