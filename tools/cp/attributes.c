#include "attributes.h"

#include "folder.h"
#include "names.h"
#include "report.h"
#include "system.h"
#include "xattrs.h"

#include <stdlib.h>

static size_t owner_slot(const pro_file_info *info) {
    return (info->owner * 31 + info->group) % ALLOWED_OWNERS_MAX;
}

bool attributes_owner_is_allowed(const copier *cp, const pro_file_info *source) {
    const allowed_owner *known = &cp->allowed_owners[owner_slot(source)];
    return known->is_set && known->owner == source->owner && known->group == source->group;
}

static pro_result set_owner(file_place copy, uint32_t owner, uint32_t group) {
    return pro_await(
        copy.name ? pro_set_owner_at(copy.handle, copy.name, PRO_OPEN_NO_FOLLOW, owner, group)
                  : pro_set_owner(copy.handle, owner, group));
}

/* Only root can expect to give files away, so for others a refusal is no error. */
static void copy_owner(const path_pair *paths, const pro_file_info *info, file_place copy) {
    pro_result set = set_owner(copy, info->owner, info->group);
    if (!set.error) {
        paths->copier->allowed_owners[owner_slot(info)] =
            (allowed_owner){true, info->owner, info->group};
        return;
    }
    set_owner(copy, PRO_SAME_ID, info->group);
    bool refused = set.error == PRO_EACCES || set.error == PRO_EINVAL || set.error == PRO_ENOTSUP;
    if (!refused || system_is_root())
        check(paths, set, "cannot set the owner of %T");
}

static pro_request mode_request(file_place source, file_place copy) {
    return copy.name ? pro_copy_permissions_at(source.handle, source.name, copy.handle, copy.name)
                     : pro_copy_permissions(source.handle, copy.handle);
}

static pro_request times_request(const pro_file_info *info, file_place copy) {
    return copy.name ? pro_copy_attributes_at(copy.handle, copy.name, PRO_OPEN_NO_FOLLOW, info,
                                              PRO_COPY_TIMES)
                     : pro_copy_attributes(copy.handle, info, PRO_COPY_TIMES);
}

/* A change of owner clears set-ID bits and capabilities, so it comes first. Setting an extended
 * attribute needs write permission, so the mode comes after. */
static void copy_all(const path_pair *paths, file_place source, const pro_file_info *info,
                     file_place copy, unsigned which) {
    if (which & PRESERVE_OWNER)
        copy_owner(paths, info, copy);
    if (which & (PRESERVE_XATTRS | PRESERVE_CONTEXT))
        xattrs_copy(paths, source, copy);
    pro_result mode = {0}, times = {0};
    if (which & PRESERVE_MODE && info->type != PRO_FILE_SYMLINK)
        mode = pro_await(mode_request(source, copy));
    if (which & PRESERVE_TIMES)
        times = pro_await(times_request(info, copy));
    if (!check(paths, mode.error ? mode : times, "cannot set the mode and times of %T"))
        paths->copier->attributes_failed = true;
}

void attributes_copy(const path_pair *paths, pro_handle *source, const pro_file_info *info,
                     pro_handle *copy, unsigned which) {
    copy_all(paths, (file_place){source, NULL}, info, (file_place){copy, NULL}, which);
}

void attributes_copy_by_name(const path_pair *paths, const pro_file_info *info, unsigned which) {
    char *source = resolved_source_name(paths);
    if (source)
        copy_all(paths, (file_place){source_base(paths), source}, info,
                 (file_place){destination_base(paths), paths->to}, which);
    free(source);
}

/* An error is ignored here, because setting the final mode will also fail and report it. */
void attributes_restrict(const path_pair *paths, pro_handle *copy, const pro_file_info *info,
                         unsigned kept) {
    if (paths->copier->options.preserved & PRESERVE_MODE && info->permissions & ~kept)
        pro_await(pro_set_permissions(copy, info->permissions & kept));
}

unsigned attributes_first_mode(const path_pair *paths, const pro_file_info *source) {
    bool is_searchable = source->type == PRO_FILE_DIRECTORY || source->type == PRO_FILE_SOCKET;
    unsigned mode = is_searchable ? 0777 : 0666;
    return paths->copier->options.preserved & PRESERVE_MODE ? mode & 0700 : mode;
}
