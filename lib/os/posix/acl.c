/* For systems whose access control lists the library does not read. */
#include "os/acl.h"

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int pro__os_acl_flatten(os_place file, unsigned *permissions) {
    (void)file, (void)permissions;
    return 0;
}

int pro__os_acl_copy(os_place from, os_place to, bool group_differs, unsigned *permissions) {
    (void)from, (void)to;
    if (group_differs)
        *permissions = permissions_for_another_group(*permissions);
    return 0;
}

int pro__os_acl_copy_default(os_place from, os_place to) {
    (void)from, (void)to;
    return 0;
}
