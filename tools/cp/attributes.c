#include "attributes.h"

#include "folder.h"
#include "report.h"

/* The times are tried even if the mode is refused. One message is enough. */
static void set_both(const route *where, pro_request permissions, pro_request times) {
    pro_result first = pro_await(permissions), second = pro_await(times);
    if (!check(where, first.error ? first : second, "cannot set the mode and times of %T"))
        where->copier->attributes_failed = true;
}

void attributes_copy(const route *where, pro_handle *source, const pro_file_info *info,
                     pro_handle *copy) {
    set_both(where, pro_copy_permissions(source, copy),
             pro_copy_attributes(copy, info, PRO_COPY_TIMES));
}

void attributes_copy_by_name(const route *where, const pro_file_info *info) {
    pro_handle *base = destination_base(where);
    set_both(where,
             info->type == PRO_FILE_SYMLINK
                 ? pro_nop()
                 : pro_copy_permissions_at(source_base(where), where->from, base, where->to),
             pro_copy_attributes_at(base, where->to, PRO_OPEN_NO_FOLLOW, info, PRO_COPY_TIMES));
}

/* If this is refused, setting the final mode fails too, and reports it. */
void attributes_restrict(pro_handle *copy, const pro_file_info *info, unsigned kept) {
    if (info->permissions & ~kept)
        pro_await(pro_set_permissions(copy, info->permissions & kept));
}
