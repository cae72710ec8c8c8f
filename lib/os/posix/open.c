#include "os/posix/posix.h"

int64_t pro__posix_open(const os_call *call, bool may_block) {
    if (!may_block)
        return CALL_OFFLOAD;
    const os_open *open = call->data;
    if (open->flags & PRO_OPEN_UNNAMED)
        return -EOPNOTSUPP;
    int directory = posix_directory_fd(call->descriptor);
    int flags = pro__posix_open_flags(open->flags);
    int64_t outcome =
        open->flags & PRO_OPEN_BENEATH
            ? pro__posix_open_beneath(directory, open->path, flags, (mode_t)open->permissions)
            : posix_new_fd(openat(directory, open->path, flags, open->permissions));
    return outcome == -ESYMLINK && flags & O_NOFOLLOW ? -ELOOP : outcome;
}
