/* Names and directories.
 *
 * A relative path is resolved from the `directory` argument before it, or from the working
 * directory if that is NULL. Closing a directory handle cancels the requests that use it. A changed
 * name is durable only once its directory has been synced; only pro_replace_file does that itself.
 */
#ifndef PROACTOR_PATH_H
#define PROACTOR_PATH_H

#include <proactor/file.h>

PRO_BEGIN_DECLS

/* ---- Making, moving and removing names ---- */

/* Makes a directory with `permissions`, less the umask. The parent must exist, and the name must
 * not. */
PRO_API pro_request pro_make_directory(pro_handle *directory, const char *path,
                                       unsigned permissions);

/* Makes a named pipe, a socket's name, or a device file for `device`, which is the
 * `represented_device` of a pro_file_info. Other types give PRO_EINVAL. */
PRO_API pro_request pro_make_special(pro_handle *directory, const char *path, pro_file_type type,
                                     unsigned permissions, uint64_t device);

/* Removes a name, which must not be a directory. A symlink is not followed. */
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

/* Makes `to` a hard link to `from`. If `from` is a symlink, it is not followed. */
PRO_API pro_request pro_link(pro_handle *from_directory, const char *from, pro_handle *to_directory,
                             const char *to);

/* Gives an open file the name `to`, which must be free and on the same file system. The file was
 * opened with PRO_OPEN_UNNAMED, or has a name already; one that has lost its last gives PRO_ENOENT.
 */
PRO_API pro_request pro_link_handle(pro_handle *file, pro_handle *to_directory, const char *to);

/* Makes `path` a symlink that holds `target`. */
PRO_API pro_request pro_symlink(const char *target, pro_handle *directory, const char *path);

/* Room for the target of any symlink. */
#define PRO_LINK_TARGET_SIZE 4096

/* Completes with a symlink's target and a NUL in `target`, and its length as `bytes`. Gives
 * PRO_ETOOLONG if that does not fit, and PRO_EINVAL for anything but a symlink. */
PRO_API pro_request pro_read_link(pro_handle *directory, const char *path, char *target,
                                  size_t size);

/* Opens the directory at `path`, syncs it and closes it. A failure is not remembered, so a retry
 * could falsely succeed: do not retry. pro_sync of an open directory does remember failures. */
PRO_API pro_request pro_sync_directory(pro_handle *directory, const char *path);

/* ---- Attributes by name. See file.h. PRO_OPEN_NO_FOLLOW in `flags` changes a symlink itself. */

/* pro_set_permissions, pro_set_times and pro_set_owner for what `path` names. */
PRO_API pro_request pro_set_permissions_at(pro_handle *directory, const char *path,
                                           unsigned permissions);
PRO_API pro_request pro_set_times_at(pro_handle *directory, const char *path, unsigned flags,
                                     const pro_timestamp *accessed, const pro_timestamp *modified);
PRO_API pro_request pro_set_owner_at(pro_handle *directory, const char *path, unsigned flags,
                                     uint32_t owner, uint32_t group);

/* pro_get_xattr, pro_set_xattr, pro_list_xattrs and pro_remove_xattr for what `path` names. The
 * `flags` of pro_set_xattr_at may also have PRO_XATTR_CREATE. */
PRO_API pro_request pro_get_xattr_at(pro_handle *directory, const char *path, unsigned flags,
                                     const char *name, void *value, size_t size);
PRO_API pro_request pro_set_xattr_at(pro_handle *directory, const char *path, unsigned flags,
                                     const char *name, const void *value, size_t size);
PRO_API pro_request pro_list_xattrs_at(pro_handle *directory, const char *path, unsigned flags,
                                       char *names, size_t size);
PRO_API pro_request pro_remove_xattr_at(pro_handle *directory, const char *path, unsigned flags,
                                        const char *name);

/* ---- Listing ---- */

/* A directory entry. Only the library allocates one, so later versions may add fields. */
typedef struct pro_entry {
    const char *name;
    /* `type` and `inode` are always set, and the rest with PRO_LIST_INFO. Symlinks are not
     * followed. */
    pro_file_info info;
    int error; /* why `info` could not be read, such as PRO_ENOENT if it was just removed */
} pro_entry;

enum pro_list_flags {
    /* Fill in all of each entry's `info`. This costs far less than a pro_stat_at for each. */
    PRO_LIST_INFO = 1 << 16
};

/* Lists the directory at `path`; use "." for `directory` itself. It repeats with a `pointer` to a
 * pro_entry for each name except "." and "..", in no particular order, and ends with PRO_EOF. Free
 * each entry with pro_result_release, on any thread. It holds one descriptor and reads at most 256
 * entries ahead. `flags` may also have PRO_OPEN_NO_FOLLOW and PRO_OPEN_BENEATH, which apply to
 * `path`. Fibers and futures read it through pro_stream_create. */
PRO_API pro_request pro_list(pro_handle *directory, const char *path, unsigned flags);

/* ---- Whole files ---- */

/* Atomically and durably makes `data` the contents of `path`: a reader, or the disk after a crash,
 * has all of the old or all of the new. If it replaces a regular file, the new file gets that
 * file's permissions and, where allowed, its owner, as with pro_copy_file; otherwise `permissions`
 * apply, less the umask. A symlink is replaced, not followed.
 *
 * `bytes` counts what was written. After an error or a cancel the old file is untouched and nothing
 * is left behind, with one exception: PRO_EUNSYNCED says that the new one is in place, but that the
 * sync of its directory failed, for the reason in `native`. */
PRO_API pro_request pro_replace_file(pro_handle *directory, const char *path, const void *data,
                                     size_t size, unsigned permissions);

enum pro_copy_flags {
    PRO_COPY_REPLACE = 1 << 0, /* write over an existing file; otherwise PRO_EEXIST */
    /* Copy the mode and ACL. Without this flag, a new file gets the source's mode less the
     * umask. */
    PRO_COPY_PERMISSIONS = 1 << 1,
    PRO_COPY_TIMES = 1 << 2,
    PRO_COPY_OWNER = 1 << 3, /* where allowed */
    PRO_COPY_SYNC = 1 << 4   /* pro_sync the copy, though not its directory */
};

/* Copies the attributes that `which` selects (PRO_COPY_PERMISSIONS, PRO_COPY_TIMES, PRO_COPY_OWNER)
 * from `model` to `file`, in one worker job. An owner or group that the process may not set is
 * skipped, and so is the matching set-user-ID or set-group-ID bit. If the group is skipped, the
 * file's group and others get only the rights that both had. `model` holds no access control list
 * (ACL), so prefer pro_copy_permissions if the source may have one. */
PRO_API pro_request pro_copy_attributes(pro_handle *file, const pro_file_info *model,
                                        unsigned which);

/* The same by name. With PRO_OPEN_NO_FOLLOW in `flags`, a symlink gets all but the permissions. */
PRO_API pro_request pro_copy_attributes_at(pro_handle *directory, const char *path, unsigned flags,
                                           const pro_file_info *model, unsigned which);

/* Replaces the permissions of `to` with those of `from`, including its ACLs on Linux. If `to`
 * cannot hold an ACL, it gets a mode that grants nobody more than the ACL did. Set-user-ID is kept
 * only if both files have the same owner, and set-group-ID only if they have the same group. */
PRO_API pro_request pro_copy_permissions(pro_handle *from, pro_handle *to);

/* The same by name. A symlink on either side gives PRO_ELOOP. */
PRO_API pro_request pro_copy_permissions_at(pro_handle *from_directory, const char *from,
                                            pro_handle *to_directory, const char *to);

/* Which file a pro_copy_file failed on. It is the result's `number`. */
typedef enum pro_copy_side {
    PRO_COPY_SOURCE = 1,
    PRO_COPY_DESTINATION
} pro_copy_side;

/* Copies a regular file as pro_copy_range, pro_copy_attributes and pro_copy_permissions would, and
 * completes with its length as `bytes`. It reads to the end of the file whatever size that reports,
 * keeps holes and follows symlinks. The whole copy is one worker job, so this is the cheapest way
 * to copy many small files.
 *
 * On failure, `bytes` says how far it got, and `number` is a pro_copy_side unless the copy never
 * started. A file that it created is removed; one that it overwrote stays incomplete. A directory
 * gives PRO_EISDIR, another kind of file PRO_ENOTSUP, and two names of the same file PRO_EINVAL;
 * nothing is changed in those cases. */
PRO_API pro_request pro_copy_file(pro_handle *from_directory, const char *from,
                                  pro_handle *to_directory, const char *to, unsigned flags);

/* One file of a pro_copy_files. Set the names and zero the rest, which the request fills in. */
typedef struct pro_copy_item {
    const char *from;
    const char *to;
    uint64_t bytes;
    int error;  /* PRO_ECANCELED if its turn never came */
    int native; /* the errno behind `error`, or 0 */
    int side;   /* a pro_copy_side, or 0 if it did not fail or never started */
    uint32_t reserved[3];
} pro_copy_item;

/* Copies each item as pro_copy_file would, in order and all in one worker job. It opens sources
 * before their turn and has the system read the small ones ahead, so it holds up to
 * PRO_COPY_FILES_DESCRIPTORS descriptors, and no item's source may be an earlier item's copy.
 * Reading ahead may count as an access, and on io_uring the loop keeps up to four descriptors for
 * it.
 *
 * An item that fails stops no other and does not fail the request. `bytes` is the sum over the
 * items. The items and their names must last until it completes. */
PRO_API pro_request pro_copy_files(pro_handle *from_directory, pro_handle *to_directory,
                                   pro_copy_item *items, size_t count, unsigned flags);

#define PRO_COPY_FILES_DESCRIPTORS 33

PRO_END_DECLS

#endif
