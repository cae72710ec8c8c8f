/* Starting Winsock, and making its sockets. */
#include "os/cpus.h"
#include "os/windows/win32.h"

static BOOL CALLBACK start(INIT_ONCE *once, void *arg, void **result) {
    (void)once, (void)arg, (void)result;
    return WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0;
}

/* It is counted, so the program's own WSACleanup does not undo it. */
int pro__win32_start_winsock(void) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    return InitOnceExecuteOnce(&once, start, NULL, NULL) ? 0 : -ENETDOWN;
}

int pro__win32_set_blocking(pro_fd socket, bool blocking) {
    return os_socket_status(ioctlsocket((SOCKET)socket, FIONBIO, &(u_long){!blocking}));
}

pro_fd pro__win32_socket(int domain, int type) {
    int error = domain == AF_UNIX ? -EOPNOTSUPP : pro__win32_start_winsock();
    if (error)
        return error;
    SOCKET made =
        WSASocketW(domain, type, 0, NULL, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (made == INVALID_SOCKET)
        return os_socket_error();
    error = pro__win32_set_blocking((pro_fd)made, false);
    if (error)
        closesocket(made);
    return error ? error : (pro_fd)made;
}

int pro__os_share_port(pro_fd listener) {
    return os_reuse_port((SOCKET)listener);
}
