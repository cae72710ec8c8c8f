/* Finding out what a descriptor is, and closing it. It is a SOCKET or a HANDLE. */
#include "os/windows/nt.h"

/* What direct transfers are multiples of: the largest sector that disks have. */
enum {
    SECTOR_SHIFT = 12
};

static int classify_file(os_descriptor *file, ULONG mode) {
    FILE_STANDARD_INFO standard;
    ACCESS_MASK access;
    int error = nt_query(win32_handle(file), FileStandardInformation, &standard, sizeof standard);
    if (!error)
        error = nt_query(win32_handle(file), FileAccessInformation, &access, sizeof access);
    if (error)
        return error;
    file->type = standard.Directory ? PRO_HANDLE_DIRECTORY : PRO_HANDLE_FILE;
    BY_HANDLE_FILE_INFORMATION identity;
    if (GetFileInformationByHandle(win32_handle(file), &identity))
        file->device = os_device_tag(identity.dwVolumeSerialNumber);
    if (access & (FILE_WRITE_DATA | FILE_APPEND_DATA))
        file->traits |= TRAIT_SLOW_CLOSE;
    if ((access & (FILE_WRITE_DATA | FILE_APPEND_DATA)) == FILE_APPEND_DATA)
        file->appends = true;
    if (mode & FILE_NO_INTERMEDIATE_BUFFERING)
        file->memory_shift = file->offset_shift = SECTOR_SHIFT;
    return 0;
}

int pro__win32_classify(os_descriptor *descriptor) {
    HANDLE handle = win32_handle(descriptor);
    ULONG mode = 0;
    nt_query(handle, FileModeInformation, &mode, sizeof mode);
    descriptor->traits |= TRAIT_UNPOLLABLE;
    if (mode & (FILE_SYNCHRONOUS_IO_ALERT | FILE_SYNCHRONOUS_IO_NONALERT))
        descriptor->traits |= TRAIT_SYNCHRONOUS;
    switch (GetFileType(handle)) {
    case FILE_TYPE_DISK:
        return classify_file(descriptor, mode);
    case FILE_TYPE_PIPE:
        descriptor->type = PRO_HANDLE_PIPE;
        return 0;
    case FILE_TYPE_CHAR:
        descriptor->type =
            GetConsoleMode(handle, &(DWORD){0}) ? PRO_HANDLE_TERMINAL : PRO_HANDLE_OTHER;
        return 0;
    default:
        return -EBADF;
    }
}

/* 0 if it is not a socket. */
static int socket_option(pro_fd fd, int name) {
    int value = 0;
    getsockopt((SOCKET)fd, SOL_SOCKET, name, (char *)&value, &(int){sizeof value});
    return value;
}

int pro__os_adopt(os_descriptor *descriptor, pro_fd native, unsigned flags) {
    /* No handle has these values, so they can mean what they do everywhere else. */
    static const DWORD standard[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
    pro_fd fd = native >= 0 && native <= 2 ? (pro_fd)GetStdHandle(standard[native]) : native;
    if (fd <= 0)
        return -EBADF;
    *descriptor = (os_descriptor){.fd = fd, .traits = flags & PRO_ADOPT_OWN ? TRAIT_OWNED : 0};
    int type = socket_option(fd, SO_TYPE);
    if (!type)
        return pro__win32_classify(descriptor);

    if (socket_option(fd, SO_ACCEPTCONN))
        descriptor->type = PRO_HANDLE_LISTENER;
    else if (type != SOCK_STREAM)
        descriptor->type = PRO_HANDLE_DATAGRAM_SOCKET;
    /* A socket cannot be asked whether it blocks, so it is taken to. */
    if (!(flags & PRO_ADOPT_NONBLOCK))
        return 0;
    descriptor->traits |= TRAIT_NONBLOCKING | TRAIT_RESTORE_BLOCKING;
    return pro__win32_set_blocking(fd, false);
}

/* A handle never takes the place of a standard stream. */
int64_t pro__os_above_stdio(int64_t made) {
    return made;
}

int pro__os_close(const os_descriptor *descriptor) {
    if (descriptor->traits & TRAIT_RESTORE_BLOCKING)
        pro__win32_set_blocking(descriptor->fd, true);
    if (!(descriptor->traits & TRAIT_OWNED))
        return 0;
    return win32_is_socket(descriptor) ? os_socket_status(closesocket((SOCKET)descriptor->fd))
                                       : win32_status(CloseHandle(win32_handle(descriptor)));
}
