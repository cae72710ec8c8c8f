/* openat2, which can stay beneath a directory, and can refuse to wait for the disk. */
#include "os/linux/linux.h"

#include <linux/openat2.h>
#include <sys/syscall.h>

_Static_assert(sizeof(struct open_how) == sizeof(((os_open *)0)->native), "it fits");

void *pro__linux_open_how(os_open *open) {
    /* The C library adds it to its own opens. Without it a 32-bit kernel stops at 2 GiB. */
    int flags = pro__posix_open_flags(open->flags) | O_LARGEFILE;
    bool unnamed = open->flags & PRO_OPEN_UNNAMED;
    struct open_how *how = (struct open_how *)open->native;
    *how = (struct open_how){
        .flags = (unsigned)flags | (unnamed ? O_TMPFILE : 0),
        .mode = flags & O_CREAT || unnamed ? open->permissions : 0,
        .resolve = open->flags & PRO_OPEN_BENEATH ? RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS : 0};
    return how;
}

int64_t pro__posix_open(const os_call *call, bool may_block) {
    os_open *open = call->data;
    int directory = posix_directory_fd(call->descriptor);
    struct open_how how = *(struct open_how *)pro__linux_open_how(open);
    if (!may_block) {
        if (how.flags & (O_CREAT | O_TRUNC) || open->flags & PRO_OPEN_UNNAMED)
            return CALL_OFFLOAD;
        how.resolve |= RESOLVE_CACHED;
    } else if (!(open->flags & PRO_OPEN_BENEATH)) {
        return posix_new_fd(openat(directory, open->path, (int)how.flags, (mode_t)how.mode));
    }

    int64_t outcome = posix_new_fd(syscall(SYS_openat2, directory, open->path, &how, sizeof how));
    /* EAGAIN: not cached, or a rename raced with "..". The others: an old kernel or a filter. */
    if (outcome != -EAGAIN && outcome != -ENOSYS && outcome != -EPERM && outcome != -EINVAL)
        return outcome;
    if (!may_block)
        return CALL_OFFLOAD;
    return pro__posix_open_beneath(directory, open->path, (int)how.flags, (mode_t)how.mode);
}
