/* From UTF-8 paths, with either kind of slash, to open files. */
#include "os/windows/nt.h"

#include <wchar.h>

/* Missing from mingw-w64's headers, or in one that clashes with windows.h. */
#define NT_DONT_REPARSE 0x1000
#define NT_DELETE_PENDING ((NTSTATUS)0xC0000056)
#define NT_FILE_IS_A_DIRECTORY ((NTSTATUS)0xC00000BA)
#define NT_REPARSE_POINT_ENCOUNTERED ((NTSTATUS)0xC000050B)

enum {
    PREFIX_LENGTH = 4, /* of \\?\ and \??\ */
    COMPONENT_MAX = 255
};

int pro__nt_status(NTSTATUS status) {
    switch (status) {
    case NT_DELETE_PENDING:
        return -ENOENT;
    case NT_FILE_IS_A_DIRECTORY:
        return -EISDIR;
    case NT_REPARSE_POINT_ENCOUNTERED:
        return -EXDEV;
    default:
        return NT_SUCCESS(status) ? 0 : pro__win32_error(RtlNtStatusToDosError(status));
    }
}

static int widen(const char *path, WCHAR *wide, size_t room) {
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, (int)room))
        return win32_last_error();
    for (size_t run = 0; *wide; wide++) {
        if (*wide == L'/')
            *wide = L'\\';
        run = *wide == L'\\' ? 0 : run + 1;
        if (run > COMPONENT_MAX)
            return -ENAMETOOLONG;
    }
    return 0;
}

static bool is_absolute(const char *path) {
    return path[0] == '/' || path[0] == '\\' || (path[0] && path[1] == ':');
}

static bool append(nt_path *path, const WCHAR *text, size_t length) {
    if (length >= NT_PATH_MAX - path->length)
        return false;
    wmemcpy(path->text + path->length, text, length);
    path->length += length;
    return true;
}

/* Win32 knows the working directory, the drives, and names such as NUL. */
static int resolve(const WCHAR *wide, nt_path *path) {
    WCHAR full[NT_PATH_MAX];
    DWORD length = GetFullPathNameW(wide, NT_PATH_MAX, full, NULL);
    if (!length || length >= NT_PATH_MAX)
        return length ? -ENAMETOOLONG : win32_last_error();
    const WCHAR *prefix = L"\\??\\";
    size_t skipped = 0;
    if (!wcsncmp(full, L"\\\\?\\", PREFIX_LENGTH) || !wcsncmp(full, L"\\\\.\\", PREFIX_LENGTH)) {
        skipped = PREFIX_LENGTH;
    } else if (full[0] == L'\\') {
        prefix = L"\\??\\UNC";
        skipped = 1;
    }
    path->root = NULL;
    path->length = 0;
    append(path, prefix, wcslen(prefix));
    return append(path, full + skipped, length - skipped) ? 0 : -ENAMETOOLONG;
}

/* The kernel knows neither "." nor "..". False if the path climbs above where it starts. */
static bool remove_dots(const WCHAR *wide, nt_path *path) {
    while (*wide) {
        size_t length = wcscspn(wide, L"\\");
        if (length == 2 && wide[0] == L'.' && wide[1] == L'.') {
            if (!path->length)
                return false;
            while (path->length && path->text[--path->length] != L'\\')
                continue;
        } else if (length > 1 || (length == 1 && wide[0] != L'.')) {
            append(path, L"\\", path->length > 0);
            append(path, wide, length);
        }
        wide += length + (wide[length] != 0);
    }
    return true;
}

static int path_from(HANDLE directory, const char *text, bool beneath, nt_path *path) {
    path->root = directory;
    path->length = 0;
    if (!text)
        return 0;
    if (!*text)
        return -ENOENT;
    /* A colon anywhere else names one of a file's hidden streams. */
    if (beneath && (is_absolute(text) || strchr(text, ':')))
        return -EXDEV;
    WCHAR wide[NT_PATH_MAX];
    int error = widen(text, wide, NT_PATH_MAX);
    if (error || !directory || is_absolute(text))
        return error ? error : resolve(wide, path);
    if (remove_dots(wide, path))
        return 0;
    if (beneath)
        return -EXDEV;

    DWORD length = GetFinalPathNameByHandleW(directory, wide, NT_PATH_MAX, VOLUME_NAME_DOS);
    if (!length || length + 2 >= NT_PATH_MAX)
        return length ? -ENAMETOOLONG : win32_last_error();
    wide[length++] = L'\\';
    error = widen(text, wide + length, NT_PATH_MAX - length);
    return error ? error : resolve(wide, path);
}

static int check_start(os_place place) {
    bool relative = place.descriptor && place.path && !is_absolute(place.path);
    return relative && place.descriptor->type != PRO_HANDLE_DIRECTORY ? -ENOTDIR : 0;
}

static HANDLE handle_of(os_place place) {
    return place.descriptor ? win32_handle(place.descriptor) : NULL;
}

int pro__nt_path(os_place place, nt_path *path) {
    int error = check_start(place);
    return error ? error : path_from(handle_of(place), place.path, false, path);
}

static int open_from(HANDLE directory, const char *text, nt_opening how, HANDLE *opened) {
    bool beneath = how.flags & PRO_OPEN_BENEATH;
    nt_path path;
    int error = path_from(directory, text, beneath, &path);
    if (error)
        return error;
    if (text && strchr("/\\", text[strlen(text) - 1]) && !how.disposition &&
        !(how.options & FILE_NON_DIRECTORY_FILE))
        how.options |= FILE_DIRECTORY_FILE;
    if (how.flags & PRO_OPEN_NO_FOLLOW)
        how.options |= FILE_OPEN_REPARSE_POINT;
    USHORT size = (USHORT)(path.length * sizeof(WCHAR));
    UNICODE_STRING name = {size, size, path.text};
    OBJECT_ATTRIBUTES object = {.Length = sizeof object,
                                .RootDirectory = path.root,
                                .ObjectName = &name,
                                .Attributes =
                                    OBJ_CASE_INSENSITIVE | (beneath ? NT_DONT_REPARSE : 0)};
    /* Sharing everything lets an open file be renamed and removed, as it can be elsewhere. */
    return pro__nt_status(NtCreateFile(
        opened, how.access | FILE_READ_ATTRIBUTES | SYNCHRONIZE, &object, &(IO_STATUS_BLOCK){0},
        NULL, how.attributes, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
        how.disposition ? how.disposition : FILE_OPEN, how.options, NULL, 0));
}

int pro__nt_open(os_place place, nt_opening how, HANDLE *opened) {
    HANDLE working = NULL;
    int error = check_start(place);
    if (!error && !place.descriptor && how.flags & PRO_OPEN_BENEATH)
        error = open_from(NULL, ".", (nt_opening){.access = FILE_TRAVERSE}, &working);
    if (!error)
        error = open_from(working ? working : handle_of(place), place.path, how, opened);
    if (working)
        CloseHandle(working);
    /* No file has a name that is not UTF-8, or has a wildcard in it, and none can be given one. */
    if (error == -EILSEQ)
        return how.disposition ? -EINVAL : -ENOENT;
    return error;
}
