/* Opening, describing and syncing files. */
#include "os/inspect.h"
#include "os/windows/nt.h"

#include <fcntl.h>
#include <io.h>

enum {
    OWNER_MAY_WRITE = 0200
};

static ULONG disposition_for(unsigned flags) {
    if (flags & PRO_OPEN_EXCLUSIVE)
        return FILE_CREATE;
    return flags & PRO_OPEN_CREATE ? FILE_OPEN_IF : 0;
}

static nt_opening opening_for(unsigned flags, unsigned permissions) {
    bool writes = flags & (PRO_OPEN_WRITE | PRO_OPEN_APPEND);
    nt_opening how = {.access = (writes ? FILE_GENERIC_WRITE : 0) |
                                (!writes || flags & PRO_OPEN_READ ? FILE_GENERIC_READ : 0),
                      .disposition = disposition_for(flags),
                      .flags = flags};
    if (flags & PRO_OPEN_DIRECTORY)
        how.options = FILE_DIRECTORY_FILE;
    else if (writes || how.disposition)
        how.options = FILE_NON_DIRECTORY_FILE;
    if (flags & PRO_OPEN_DIRECT) {
        how.options |= FILE_NO_INTERMEDIATE_BUFFERING;
        how.access &= ~FILE_APPEND_DATA; /* the two exclude each other */
    }
    if (flags & PRO_OPEN_DATA_SYNC)
        how.options |= FILE_WRITE_THROUGH;
    if (how.disposition && !(permissions & OWNER_MAY_WRITE))
        how.attributes = FILE_ATTRIBUTE_READONLY;
    return how;
}

/* It is emptied only now, since FILE_OVERWRITE would reset its attributes, or empty a link. */
static int finish_opening(HANDLE file, unsigned flags) {
    pro_file_info info = {0};
    int error =
        flags & (PRO_OPEN_NO_FOLLOW | PRO_OPEN_TRUNCATE) ? pro__nt_describe(file, &info) : 0;
    if (error || info.type == PRO_FILE_SYMLINK)
        return error ? error : -ELOOP;
    if (flags & PRO_OPEN_TRUNCATE && info.size)
        return pro__os_truncate(&(os_descriptor){.fd = (pro_fd)file}, 0);
    return 0;
}

int64_t pro__win32_open(const os_call *call) {
    const os_open *open = call->data;
    if (open->flags & PRO_OPEN_UNNAMED)
        return -EOPNOTSUPP;
    HANDLE file;
    int error = pro__nt_open((os_place){call->descriptor, open->path},
                             opening_for(open->flags, open->permissions), &file);
    if (error)
        return error == -EISDIR && open->flags & PRO_OPEN_EXCLUSIVE ? -EEXIST : error;
    error = finish_opening(file, open->flags);
    return error ? nt_close_after(file, error) : (pro_fd)file;
}

int pro__os_opened(os_descriptor *file, pro_fd fd, unsigned open_flags, pro_file_info *info) {
    *file = (os_descriptor){.fd = fd,
                            .traits = TRAIT_OWNED,
                            .syncs_writes = open_flags & PRO_OPEN_DATA_SYNC,
                            .appends = open_flags & PRO_OPEN_APPEND};
    int error = pro__win32_classify(file);
    if (!error && info)
        error = pro__nt_describe(win32_handle(file), info);
    return error ? nt_close_after(win32_handle(file), error) : 0;
}

FILE *pro__os_create_stream(const char *path) {
    nt_opening how = {.access = FILE_GENERIC_WRITE,
                      .disposition = FILE_OVERWRITE_IF,
                      .options = FILE_NON_DIRECTORY_FILE | FILE_SYNCHRONOUS_IO_NONALERT};
    HANDLE file;
    int error = pro__nt_open((os_place){NULL, path}, how, &file);
    int fd = error ? -1 : _open_osfhandle((intptr_t)file, O_WRONLY | O_NOINHERIT);
    FILE *stream = fd < 0 ? NULL : _fdopen(fd, "wb");
    if (error)
        errno = -error;
    else if (fd < 0)
        CloseHandle(file);
    else if (!stream)
        _close(fd);
    return stream;
}

/* A junction leads elsewhere just as a symlink does. */
pro_file_type pro__nt_file_type(DWORD attributes, DWORD reparse_tag) {
    if (attributes & FILE_ATTRIBUTE_REPARSE_POINT && IsReparseTagNameSurrogate(reparse_tag))
        return PRO_FILE_SYMLINK;
    return attributes & FILE_ATTRIBUTE_DIRECTORY ? PRO_FILE_DIRECTORY : PRO_FILE_REGULAR;
}

static pro_timestamp timestamp_of(LARGE_INTEGER time) {
    return (pro_timestamp){time.QuadPart / NT_TICKS_PER_SECOND - NT_SECONDS_BEFORE_1970,
                           time.QuadPart % NT_TICKS_PER_SECOND * 100};
}

int pro__nt_describe(HANDLE file, pro_file_info *info) {
    DWORD kind = GetFileType(file);
    if (kind != FILE_TYPE_DISK) {
        *info = (pro_file_info){.type = kind == FILE_TYPE_PIPE ? PRO_FILE_PIPE
                                                               : PRO_FILE_CHARACTER_DEVICE,
                                .permissions = 0666,
                                .links = 1};
        return kind == FILE_TYPE_UNKNOWN ? -EBADF : 0;
    }
    BY_HANDLE_FILE_INFORMATION identity;
    FILE_BASIC_INFO basic;
    FILE_STANDARD_INFO standard;
    FILE_ATTRIBUTE_TAG_INFO tag = {0};
    if (!GetFileInformationByHandle(file, &identity) ||
        !GetFileInformationByHandleEx(file, FileBasicInfo, &basic, sizeof basic) ||
        !GetFileInformationByHandleEx(file, FileStandardInfo, &standard, sizeof standard) ||
        (basic.FileAttributes & FILE_ATTRIBUTE_REPARSE_POINT &&
         !GetFileInformationByHandleEx(file, FileAttributeTagInfo, &tag, sizeof tag)))
        return win32_last_error();
    unsigned of_file = basic.FileAttributes & FILE_ATTRIBUTE_READONLY ? 0444 : 0666;
    *info =
        (pro_file_info){.type = pro__nt_file_type(basic.FileAttributes, tag.ReparseTag),
                        .permissions = standard.Directory ? 0777 : of_file,
                        .size = (uint64_t)standard.EndOfFile.QuadPart,
                        .allocated_size = (uint64_t)standard.AllocationSize.QuadPart,
                        .device = identity.dwVolumeSerialNumber,
                        .inode = (uint64_t)identity.nFileIndexHigh << 32 | identity.nFileIndexLow,
                        .links = standard.NumberOfLinks,
                        .accessed = timestamp_of(basic.LastAccessTime),
                        .modified = timestamp_of(basic.LastWriteTime),
                        .changed = timestamp_of(basic.ChangeTime)};
    return 0;
}

int pro__os_stat(const os_descriptor *directory, const char *path, unsigned flags,
                 pro_file_info *info) {
    if (!path && win32_is_socket(directory)) {
        *info = (pro_file_info){.type = os_is_socket(directory) ? PRO_FILE_SOCKET : PRO_FILE_PIPE,
                                .links = 1};
        return 0;
    }
    if (!path)
        return pro__nt_describe(win32_handle(directory), info);
    HANDLE file;
    int error = pro__nt_open((os_place){(os_descriptor *)directory, path},
                             (nt_opening){.flags = flags}, &file);
    return error ? error : nt_close_after(file, pro__nt_describe(file, info));
}

/* A flush takes the right to write, which a directory or a reader's handle lacks. */
int pro__win32_sync(const os_descriptor *file) {
    if (file->type != PRO_HANDLE_FILE && file->type != PRO_HANDLE_DIRECTORY)
        return -EINVAL;
    int error = win32_status(FlushFileBuffers(win32_handle(file)));
    if (error != -EACCES)
        return error;
    HANDLE writable;
    error = pro__nt_open((os_place){(os_descriptor *)file, NULL},
                         (nt_opening){.access = FILE_WRITE_DATA}, &writable);
    return error ? error : nt_close_after(writable, win32_status(FlushFileBuffers(writable)));
}

static int native_time(pro_timestamp time, LARGE_INTEGER *native) {
    FILETIME now;
    if (time.nanoseconds == PRO_TIMESTAMP_NOW) {
        GetSystemTimePreciseAsFileTime(&now);
        *native = (LARGE_INTEGER){{now.dwLowDateTime, (LONG)now.dwHighDateTime}};
    } else if (time.nanoseconds != TIMESTAMP_SAME) {
        if (time.seconds <= -NT_SECONDS_BEFORE_1970 ||
            time.seconds >= INT64_MAX / NT_TICKS_PER_SECOND - NT_SECONDS_BEFORE_1970)
            return -EINVAL;
        native->QuadPart =
            (time.seconds + NT_SECONDS_BEFORE_1970) * NT_TICKS_PER_SECOND + time.nanoseconds / 100;
    }
    return 0;
}

/* Zero leaves a field as it is. To a directory, "read-only" means something else. */
static int change_attributes(HANDLE file, const os_attributes *wanted) {
    FILE_BASIC_INFO now;
    FILE_BASIC_INFO changes = {0};
    int error = nt_query(file, FileBasicInformation, &now, sizeof now);
    if (!error && wanted->which & PRO_COPY_PERMISSIONS &&
        !(now.FileAttributes & FILE_ATTRIBUTE_DIRECTORY)) {
        DWORD kept = now.FileAttributes & ~(DWORD)(FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_NORMAL);
        kept |= wanted->permissions & OWNER_MAY_WRITE ? 0 : FILE_ATTRIBUTE_READONLY;
        changes.FileAttributes = kept ? kept : FILE_ATTRIBUTE_NORMAL;
    }
    if (!error && wanted->which & PRO_COPY_TIMES)
        error = native_time(wanted->accessed, &changes.LastAccessTime);
    if (!error && wanted->which & PRO_COPY_TIMES)
        error = native_time(wanted->modified, &changes.LastWriteTime);
    return error ? error : nt_set(file, FileBasicInformation, &changes, sizeof changes);
}

int pro__os_set_attributes(os_place place, unsigned flags, const os_attributes *wanted) {
    if (wanted->which & PRO_COPY_OWNER && !wanted->copied)
        return -EOPNOTSUPP;
    /* Its own handle comes first: a time set through another is lost when this one closes. */
    int error = place.path ? -EACCES : change_attributes(win32_handle(place.descriptor), wanted);
    if (error != -EACCES)
        return error;
    HANDLE file;
    error =
        pro__nt_open(place, (nt_opening){.access = FILE_WRITE_ATTRIBUTES, .flags = flags}, &file);
    return error ? error : nt_close_after(file, change_attributes(file, wanted));
}
