/* Changing a file's owner, permissions and times. */
#include "os/acl.h"
#include "os/posix/posix.h"

#include <unistd.h>

typedef struct subject {
    os_place place;
    unsigned flags;
    int fd;
    int follow;
} subject;

static int set_owner(const subject *file, uint32_t owner, uint32_t group) {
    const char *path = file->place.path;
    return posix_status(path ? fchownat(file->fd, path, owner, group, file->follow)
                             : fchown(file->fd, owner, group));
}

/* EINVAL is for an ID that this user namespace does not have. */
static bool is_refusal(int outcome) {
    return outcome == -EPERM || outcome == -EINVAL || outcome == -EOPNOTSUPP;
}

static int copy_owner(const subject *file, const os_attributes *wanted) {
    int outcome = set_owner(file, wanted->owner, wanted->group);
    if (is_refusal(outcome))
        outcome = set_owner(file, PRO_SAME_ID, wanted->group);
    return is_refusal(outcome) ? 0 : outcome;
}

static int set_permissions(const subject *file, unsigned permissions) {
    const char *path = file->place.path;
    if (!path)
        return posix_status(fchmod(file->fd, permissions));
    int outcome = posix_status(fchmodat(file->fd, path, permissions, file->follow));
    if (outcome == -EOPNOTSUPP && file->follow) /* the C library needs /proc for that flag */
        outcome = posix_status(fchmodat(file->fd, path, permissions, 0));
    return outcome;
}

/* A copy must not run as somebody whom the original did not run as, nor be open to a group that it
 * has only because the original's was refused. */
static int copy_permissions(const subject *file, const os_attributes *wanted) {
    unsigned permissions = wanted->permissions;
    bool group_refused = false;
    if (file->follow || permissions & (S_ISUID | S_ISGID) || wanted->which & PRO_COPY_OWNER) {
        pro_file_info now;
        int error = pro__os_stat(file->place.descriptor, file->place.path, file->flags, &now);
        if (error || now.type == PRO_FILE_SYMLINK)
            return error;
        if (now.owner != wanted->owner)
            permissions &= ~(unsigned)S_ISUID;
        if (now.group != wanted->group)
            permissions &= ~(unsigned)S_ISGID;
        group_refused = wanted->which & PRO_COPY_OWNER && wanted->group != PRO_SAME_ID &&
                        now.group != wanted->group;
    }
    if (!wanted->model)
        return set_permissions(file, group_refused ? permissions_for_another_group(permissions)
                                                   : permissions);
    int error = wanted->is_directory ? pro__os_acl_copy_default(*wanted->model, file->place) : 0;
    if (!error)
        error = pro__os_acl_copy(*wanted->model, file->place, group_refused, &permissions);
    return error ? error : set_permissions(file, permissions);
}

static struct timespec native_time(pro_timestamp time) {
    if (time.nanoseconds < 0)
        return (struct timespec){0, time.nanoseconds == PRO_TIMESTAMP_NOW ? UTIME_NOW : UTIME_OMIT};
    return (struct timespec){(time_t)time.seconds, (long)time.nanoseconds};
}

static int set_times(const subject *file, const os_attributes *wanted) {
    const char *path = file->place.path;
    struct timespec times[] = {native_time(wanted->accessed), native_time(wanted->modified)};
    return posix_status(path ? utimensat(file->fd, path, times, file->follow)
                             : futimens(file->fd, times));
}

/* The owner comes first, because changing it clears the set-ID bits. */
int pro__os_set_attributes(os_place place, unsigned flags, const os_attributes *wanted) {
    subject file = {place, flags, posix_directory_fd(place.descriptor),
                    flags & PRO_OPEN_NO_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0};
    int error = 0;
    if (wanted->which & PRO_COPY_OWNER)
        error = wanted->copied ? copy_owner(&file, wanted)
                               : set_owner(&file, wanted->owner, wanted->group);
    if (!error && wanted->which & PRO_COPY_PERMISSIONS)
        error = wanted->copied ? copy_permissions(&file, wanted)
                               : set_permissions(&file, wanted->permissions);
    if (!error && wanted->which & PRO_COPY_TIMES)
        error = set_times(&file, wanted);
    return error;
}
