/* POSIX has no extended attributes. */
#include "os/xattr.h"

/* NOLINTBEGIN(readability-non-const-parameter) */

int64_t pro__os_get_xattr(os_place place, unsigned flags, const char *name, void *value,
                          size_t size) {
    (void)place, (void)flags, (void)name, (void)value, (void)size;
    return -EOPNOTSUPP;
}

int64_t pro__os_list_xattrs(os_place place, unsigned flags, char *names, size_t size) {
    (void)place, (void)flags, (void)names, (void)size;
    return -EOPNOTSUPP;
}

int pro__os_set_xattr(os_place place, unsigned flags, const char *name, const void *value,
                      size_t size) {
    (void)place, (void)flags, (void)name, (void)value, (void)size;
    return -EOPNOTSUPP;
}

int pro__os_remove_xattr(os_place place, unsigned flags, const char *name) {
    (void)place, (void)flags, (void)name;
    return -EOPNOTSUPP;
}

/* NOLINTEND(readability-non-const-parameter) */
