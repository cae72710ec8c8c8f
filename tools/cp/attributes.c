#include "attributes.h"

#include "folder.h"
#include "report.h"

/* Sets the times even if setting the mode fails, and reports only the first error. */
static void set_both(const path_pair *paths, pro_request permissions, pro_request times) {
    pro_result first = pro_await(permissions), second = pro_await(times);
    if (!check(paths, first.error ? first : second, "cannot set the mode and times of %T"))
        paths->copier->attributes_failed = true;
}

void attributes_copy(const path_pair *paths, pro_handle *source, const pro_file_info *info,
                     pro_handle *copy) {
    set_both(paths, pro_copy_permissions(source, copy),
             pro_copy_attributes(copy, info, PRO_COPY_TIMES));
}

void attributes_copy_by_name(const path_pair *paths, const pro_file_info *info) {
    pro_handle *base = destination_base(paths);
    set_both(paths,
             info->type == PRO_FILE_SYMLINK
                 ? pro_nop()
                 : pro_copy_permissions_at(source_base(paths), paths->from, base, paths->to),
             pro_copy_attributes_at(base, paths->to, PRO_OPEN_NO_FOLLOW, info, PRO_COPY_TIMES));
}

/* An error is ignored here, because setting the final mode will also fail and report it. */
void attributes_restrict(pro_handle *copy, const pro_file_info *info, unsigned kept) {
    if (info->permissions & ~kept)
        pro_await(pro_set_permissions(copy, info->permissions & kept));
}
