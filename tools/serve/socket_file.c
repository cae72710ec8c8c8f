#include "socket_file.h"

#include <err.h>
#include <string.h>

#define LOCK_TIMEOUT (2 * PRO_SECOND)
/* A connect waits only if the socket is live and its backlog is full. */
#define PROBE_TIMEOUT (100 * PRO_MILLISECOND)

/* NULL if the address has no file. */
static char *path_of(const pro_address *address, char name[PRO_ADDRESS_TEXT_SIZE]) {
    if (pro_address_family(address) != PRO_FAMILY_UNIX)
        return NULL;
    pro_address_format(address, name);
    char *path = name + strlen("unix:");
    return *path == '@' ? NULL : path;
}

bool socket_file_lock(pro_loop *loop, const pro_address *address, pro_handle **lock) {
    char name[PRO_ADDRESS_TEXT_SIZE];
    char *path = path_of(address, name);
    *lock = NULL;
    if (!path)
        return true;
    char *slash = strrchr(path, '/');
    if (slash)
        slash[1] = '\0';
    pro_result folder = pro_block_on(loop, pro_open(slash ? path : ".", PRO_OPEN_DIRECTORY, 0));
    if (folder.error)
        return true;
    pro_request locking = pro_timeout(pro_lock_file(folder.handle, PRO_LOCK_WAIT), LOCK_TIMEOUT);
    int error = pro_block_on(loop, locking).error;
    if (error)
        pro_result_release(&folder);
    else
        *lock = folder.handle;
    if (error == PRO_ETIMEDOUT)
        warnx("another process has locked the socket's folder, so no stale socket is removed");
    return error != PRO_ETIMEDOUT;
}

bool socket_file_remove_stale(pro_loop *loop, const pro_address *address) {
    char name[PRO_ADDRESS_TEXT_SIZE];
    const char *path = path_of(address, name);
    pro_file_info info;
    /* Connecting to a file of another type is refused too. */
    if (!path || pro_block_on(loop, pro_stat_at(NULL, path, PRO_OPEN_NO_FOLLOW, &info)).error ||
        info.type != PRO_FILE_SOCKET)
        return false;
    pro_result probe =
        pro_block_on(loop, pro_timeout(pro_connect_to(address, NULL), PROBE_TIMEOUT));
    pro_result_release(&probe);
    if (probe.error != PRO_ECONNREFUSED)
        return false;
    pro_result removal = pro_block_on(loop, pro_unlink(NULL, path));
    if (removal.error)
        warnx("cannot remove %s: %s", path, pro_result_message(removal));
    return !removal.error;
}
