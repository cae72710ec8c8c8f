/* Names and directories.
 *
 * A relative path starts from the `directory` before it, or from the working directory if that is
 * NULL. Closing a directory cancels the requests that name it. A changed name is durable only once
 * its directory has been synced; pro_replace_file alone does that itself.
 */
#ifndef PROACTOR_PATH_H
#define PROACTOR_PATH_H

#include <proactor/file.h>

PRO_BEGIN_DECLS

/* ---- Making, moving and removing names ---- */

/* `permissions` apply less the umask. The parent must exist, and the name must not. */
PRO_API pro_request pro_make_directory(pro_handle *directory, const char *path,
                                       unsigned permissions);

/* Makes a named pipe, a socket's name, or a device file for `device`, which is the
 * `represented_device` of a pro_file_info. Other types give PRO_EINVAL. */
PRO_API pro_request pro_make_special(pro_handle *directory, const char *path, pro_file_type type,
                                     unsigned permissions, uint64_t device);

/* Removes a name of anything but a directory. A symlink is not followed. */
PRO_API pro_request pro_unlink(pro_handle *directory, const char *path);

/* Removes an empty directory. */
PRO_API pro_request pro_remove_directory(pro_handle *directory, const char *path);

enum pro_rename_flags {
    PRO_RENAME_NO_REPLACE = 1 << 0, /* fail with PRO_EEXIST if the new name is taken */
    PRO_RENAME_EXCHANGE = 1 << 1    /* swap two names, which must both exist */
};

/* Atomically moves a name within a file system, replacing what `to` named. A flag that the file
 * system cannot honour gives PRO_ENOTSUP. */
PRO_API pro_request pro_rename(pro_handle *from_directory, const char *from,
                               pro_handle *to_directory, const char *to, unsigned flags);

/* Makes `to` another name of `from`. A symlink is linked itself, not followed. */
PRO_API pro_request pro_link(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                             const char *to);

/* Makes `path` a symlink that holds `target`. */
PRO_API pro_request pro_symlink(const char *target, pro_handle *directory, const char *path);

/* Room for the target of any symlink. */
#define PRO_LINK_TARGET_SIZE 4096

/* Completes with a symlink's target and a NUL in `target`, and its length as `bytes`. Gives
 * PRO_ETOOLONG if that does not fit, and PRO_EINVAL for anything but a symlink. */
PRO_API pro_request pro_read_link(pro_handle *directory, const char *path, char *target,
                                  size_t size);

/* pro_sync of the directory at `path`, through a handle of its own. Nothing remembers a failure,
 * so do not try again; pro_sync of an open directory does remember. */
PRO_API pro_request pro_sync_directory(pro_handle *directory, const char *path);

/* ---- Attributes by name. See file.h. PRO_OPEN_NO_FOLLOW in `flags` changes a symlink itself. */

/* pro_set_permissions, pro_set_times and pro_set_owner for what `path` names. */
PRO_API pro_request pro_set_permissions_at(pro_handle *directory, const char *path,
                                           unsigned permissions);
PRO_API pro_request pro_set_times_at(pro_handle *directory, const char *path, unsigned flags,
                                     const pro_timestamp *accessed, const pro_timestamp *modified);
PRO_API pro_request pro_set_owner_at(pro_handle *directory, const char *path, unsigned flags,
                                     uint32_t owner, uint32_t group);

/* ---- Listing ---- */

/* Only the library makes one, so it may grow. */
typedef struct pro_entry {
    const char *name;
    /* Always `type` and `inode`; the rest with PRO_LIST_INFO. A symlink is described itself. */
    pro_file_info info;
    int error; /* why it could not be described, such as PRO_ENOENT if it has just gone */
} pro_entry;

enum pro_list_flags {
    /* Describe each entry in full, which costs far less than a pro_stat_at for each. */
    PRO_LIST_INFO = 1 << 16
};

/* Repeats with a `pointer` to a pro_entry for each name in the directory at `path` ("." for
 * `directory` itself) but "." and "..", in no particular order, and ends with PRO_EOF. Free each
 * with pro_result_release, on any thread. It holds one descriptor and reads at most 256 entries
 * ahead. `flags` may also have PRO_OPEN_NO_FOLLOW and PRO_OPEN_BENEATH, which apply to `path`.
 * Fibers and futures read it through pro_stream_create. */
PRO_API pro_request pro_list(pro_handle *directory, const char *path, unsigned flags);

/* ---- Whole files ---- */

/* Atomically and durably makes `data` the contents of `path`: a reader, or the disk after a crash,
 * has all of the old or all of the new. A regular file that is replaced passes on its owner where
 * allowed and its permissions, as pro_copy_file does; otherwise `permissions` apply, less the
 * umask. A symlink is replaced, not followed.
 *
 * `bytes` counts what was written. After an error or a cancel the old file is untouched and nothing
 * is left behind, with one exception: PRO_EUNSYNCED says that the new one is in place, but that the
 * sync of its directory failed, for the reason in `native`. */
PRO_API pro_request pro_replace_file(pro_handle *directory, const char *path, const void *data,
                                     size_t size, unsigned permissions);

enum pro_copy_flags {
    PRO_COPY_REPLACE = 1 << 0,     /* write over an existing file; otherwise PRO_EEXIST */
    PRO_COPY_PERMISSIONS = 1 << 1, /* with the ACL; otherwise a new file has them less the umask */
    PRO_COPY_TIMES = 1 << 2,
    PRO_COPY_OWNER = 1 << 3, /* where allowed */
    PRO_COPY_SYNC = 1 << 4   /* pro_sync the copy, though not its directory */
};

/* Gives `file` those attributes of `model` that `which` names (PRO_COPY_PERMISSIONS,
 * PRO_COPY_TIMES, PRO_COPY_OWNER), in one trip to a worker. An owner or group that the process may
 * not give is passed over, and set-user-ID and set-group-ID are kept only along with that owner or
 * group. If the group is passed over, the file's group and others get only the rights that both
 * had. `model` has no access control list, so prefer pro_copy_permissions where there may be one.
 */
PRO_API pro_request pro_copy_attributes(pro_handle *file, const pro_file_info *model,
                                        unsigned which);

/* The same by name. With PRO_OPEN_NO_FOLLOW in `flags`, a symlink gets all but the permissions. */
PRO_API pro_request pro_copy_attributes_at(pro_handle *directory, const char *path, unsigned flags,
                                           const pro_file_info *model, unsigned which);

/* Gives `to` the permissions of `from`, with its access control lists on Linux, in place of its
 * own. If `to` cannot hold a list, it gets a mode that gives nobody more than the list did.
 * Set-user-ID and set-group-ID are kept only if the two have the same owner or group. */
PRO_API pro_request pro_copy_permissions(pro_handle *from, pro_handle *to);

/* The same by name. A symlink on either side gives PRO_ELOOP. */
PRO_API pro_request pro_copy_permissions_at(pro_handle *from_directory, const char *from,
                                            pro_handle *to_directory, const char *to);

/* The `number` of a pro_copy_file that failed. */
typedef enum pro_copy_side {
    PRO_COPY_SOURCE = 1,
    PRO_COPY_DESTINATION
} pro_copy_side;

/* Copies a regular file to its end, whatever size it reports, holes and all, as pro_copy_range,
 * pro_copy_attributes and pro_copy_permissions would, and completes with its length as `bytes`.
 * Symlinks are followed. All the steps are one trip to a worker, which makes it the cheapest way to
 * copy many small files.
 *
 * A failure comes with how far it got, and with a pro_copy_side unless it never started. A file
 * that it created is then removed; one that it wrote over stays incomplete. A directory gives
 * PRO_EISDIR, another kind of file PRO_ENOTSUP, and two names of one file PRO_EINVAL, with nothing
 * changed. */
PRO_API pro_request pro_copy_file(pro_handle *from_directory, const char *from,
                                  pro_handle *to_directory, const char *to, unsigned flags);

PRO_END_DECLS

#endif
