#include "link.h"

#include "attributes.h"
#include "folder.h"
#include "names.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATH_PART_MAX = 1000 /* every system takes a path of this length */
};

typedef struct link_target {
    bool is_symbolic;
    pro_handle *directory;
    const char *path;
} link_target;

static pro_result make_at(const link_target *target, pro_handle *base, const char *name) {
    return pro_await(target->is_symbolic ? pro_symlink(target->path, base, name)
                                         : pro_link(target->directory, target->path, base, name));
}

static pro_result replace_through(const path_pair *paths, const link_target *target,
                                  const char *temporary) {
    pro_handle *base = destination_base(paths);
    pro_result result = make_at(target, base, temporary);
    if (result.error)
        return result;
    pro_shield_begin();
    result = pro_await(pro_rename(base, temporary, base, paths->to, 0));
    /* Renaming one name of a file over another succeeds, and leaves both. */
    if (result.error || !target->is_symbolic)
        pro_await(pro_unlink(base, temporary));
    pro_shield_end();
    return result;
}

static bool make(const path_pair *paths, const link_target *target, bool replaces) {
    const char *failure =
        target->is_symbolic ? "cannot create symlink %T" : "cannot create hard link %T";
    if (!replaces)
        return check(paths, make_at(target, destination_base(paths), paths->to), failure);
    uint64_t number;
    if (!check(paths, pro_result_of_error(pro_random(&number, sizeof number)), failure))
        return false;
    char name[32];
    snprintf(name, sizeof name, ".cp-%016" PRIx64, number);
    char *temporary = name_beside_destination(paths, name);
    bool made = temporary && check(paths, replace_through(paths, target, temporary), failure);
    free(temporary);
    return made;
}

bool link_hard(const path_pair *paths, bool replaces) {
    char *name = resolved_source_name(paths);
    bool made = name && make(paths, &(link_target){false, source_base(paths), name}, replaces);
    free(name);
    return made;
}

/* A relative path would lead elsewhere from any other directory. */
static bool check_in_working_directory(const path_pair *paths) {
    char *directory = name_beside_destination(paths, ".");
    pro_file_info here, there;
    bool found = directory &&
                 check(paths, pro_await(pro_stat(".", &here)), "cannot create symlink %T") &&
                 check(paths, pro_await(pro_stat_at(destination_base(paths), directory, 0, &there)),
                       "cannot create symlink %T");
    free(directory);
    return found &&
           (is_same_file(file_id_of(&here), file_id_of(&there)) ||
            report_error(paths, "%T: can make relative symlinks only in the working directory"));
}

bool link_symbolic(const path_pair *paths, const pro_file_info *source, bool replaces) {
    char *path = full_source_path(paths);
    bool made = path && (*path == '/' || check_in_working_directory(paths)) &&
                make(paths, &(link_target){true, NULL, path}, replaces);
    free(path);
    if (made)
        attributes_copy_by_name(paths, source, paths->copier->options.preserved & PRESERVE_TIMES);
    return made;
}

/* Opens directories along the path until the rest of it is short enough for the system. */
static pro_result shorten(link_target *target) {
    while (strlen(target->path) > PATH_PART_MAX) {
        char part[PATH_PART_MAX + 1];
        snprintf(part, sizeof part, "%.*s", PATH_PART_MAX, target->path);
        char *slash = strrchr(part, '/');
        if (!slash)
            break;
        slash[1] = '\0';
        pro_result opened =
            pro_await(pro_open_at(target->directory, part, PRO_OPEN_DIRECTORY, 0, NULL));
        if (opened.error)
            return opened;
        pro_handle_release(target->directory);
        target->directory = opened.handle;
        target->path += strlen(part);
        target->path += strspn(target->path, "/");
    }
    return (pro_result){0};
}

bool link_to_copy(const path_pair *paths, const char *copy, bool replaces) {
    link_target target = {.path = copy};
    bool made = check(paths, shorten(&target), "cannot create hard link %T") &&
                make(paths, &target, replaces);
    pro_handle_release(target.directory);
    if (made && replaces)
        report_verbose(paths, "removed %T");
    return made;
}
