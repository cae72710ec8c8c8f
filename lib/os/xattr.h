/* Extended attributes. All may block.
 *
 * `flags` may have PRO_OPEN_NO_FOLLOW, for a place with a path. A name has 1 to PRO_XATTR_NAME_MAX
 * bytes. A missing attribute gives -ENOATTR, and a file system that has none -EOPNOTSUPP.
 * -ENOSYS says that the file may have some, but that the system cannot reach them by this path. */
#ifndef PROACTOR_OS_XATTR_H
#define PROACTOR_OS_XATTR_H

#include "os/path.h"

#ifndef ENOATTR
#define ENOATTR ENODATA
#endif

/* CALL_GET_XATTR and CALL_LIST_XATTRS. Both give the length of the value, or of the names with a
 * NUL after each. With a `size` of 0 they store nothing; otherwise too little room is -ERANGE. */
int64_t pro__os_get_xattr(os_place place, unsigned flags, const char *name, void *value,
                          size_t size);
int64_t pro__os_list_xattrs(os_place place, unsigned flags, char *names, size_t size);

/* CALL_SET_XATTR. `flags` may also have PRO_XATTR_CREATE, which gives -EEXIST if there is one. A
 * value that is longer than the system allows gives -E2BIG or -ERANGE. */
int pro__os_set_xattr(os_place place, unsigned flags, const char *name, const void *value,
                      size_t size);

/* CALL_REMOVE_XATTR. */
int pro__os_remove_xattr(os_place place, unsigned flags, const char *name);

#endif
