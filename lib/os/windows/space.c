/* An open file's size and lock. */
#include "os/windows/nt.h"

int pro__os_truncate(const os_descriptor *file, uint64_t size) {
    LARGE_INTEGER end = {.QuadPart = (int64_t)size};
    int error = nt_set(win32_handle(file), FileEndOfFileInformation, &end, sizeof end);
    return error == -EACCES ? -EINVAL : error; /* it is not open for writing */
}

int pro__os_find_data(const os_descriptor *file, uint64_t offset, os_extent *data) {
    LARGE_INTEGER end;
    if (!GetFileSizeEx(win32_handle(file), &end))
        return win32_last_error();
    uint64_t size = (uint64_t)end.QuadPart;
    *data = offset < size ? (os_extent){offset, size - offset} : (os_extent){0};
    return 0;
}

/* Windows takes such advice only as a file is opened. */
int pro__os_advise(const os_descriptor *file, uint64_t offset, uint64_t size, pro_advice advice) {
    (void)file, (void)offset, (void)size, (void)advice;
    return 0;
}

/* A lock also keeps out reads and writes, so it covers one byte that no file reaches. */
static int change_lock(const os_descriptor *file, bool take, DWORD flags) {
    if (file->type != PRO_HANDLE_FILE)
        return -EOPNOTSUPP;
    HANDLE handle = win32_handle(file);
    OVERLAPPED byte = {.Offset = MAXDWORD - 1, .OffsetHigh = MAXLONG};
    if (!UnlockFileEx(handle, 0, 1, 0, &byte) && GetLastError() != ERROR_NOT_LOCKED &&
        GetLastError() != ERROR_LOCK_VIOLATION) /* which is Wine's word for it */
        return win32_last_error();
    if (!take)
        return 0;
    byte.hEvent = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (!byte.hEvent)
        return win32_last_error();
    BOOL locked = LockFileEx(handle, flags | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &byte) ||
                  (GetLastError() == ERROR_IO_PENDING && /* a server is being asked */
                   GetOverlappedResult(handle, &byte, &(DWORD){0}, TRUE));
    return nt_close_after(byte.hEvent, win32_status(locked));
}

int pro__os_try_lock(const os_descriptor *file, bool shared) {
    return change_lock(file, true, shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
}

int pro__os_unlock_file(const os_descriptor *file) {
    return change_lock(file, false, 0);
}
