/* Making, moving and removing names. */
#include "os/windows/nt.h"

#include <wchar.h>

/* With these, a name goes at once although its file is open or read-only. They are newer than
 * mingw-w64's headers, and only NTFS has them. */
#define NT_DISPOSITION_EX ((FILE_INFORMATION_CLASS)64)
#define NT_RENAME_EX ((FILE_INFORMATION_CLASS)65)
enum {
    DELETE_AS_POSIX = 0x1 | 0x2 | 0x10,
    REPLACE_AS_POSIX = 0x1 | 0x2 | 0x40
};

/* FILE_RENAME_INFORMATION and FILE_LINK_INFORMATION, with room for the name. */
typedef struct new_name {
    ULONG flags;
    HANDLE root;
    ULONG size;
    WCHAR text[NT_PATH_MAX];
} new_name;

static bool is_too_new(int outcome) {
    return outcome == -EINVAL || outcome == -EOPNOTSUPP;
}

int pro__os_make_directory(os_place place, unsigned permissions) {
    (void)permissions;
    HANDLE made;
    int error = pro__nt_open(
        place, (nt_opening){.disposition = FILE_CREATE, .options = FILE_DIRECTORY_FILE}, &made);
    return error ? error : nt_close_after(made, 0);
}

static int open_name(os_place place, ACCESS_MASK access, HANDLE *file, bool *is_directory) {
    pro_file_info info;
    int error =
        pro__nt_open(place, (nt_opening){.access = access, .flags = PRO_OPEN_NO_FOLLOW}, file);
    if (error)
        return error;
    error = pro__nt_describe(*file, &info);
    *is_directory = !error && info.type == PRO_FILE_DIRECTORY;
    return error ? nt_close_after(*file, error) : 0;
}

static int remove_name(os_place place, bool of_directory) {
    HANDLE file;
    bool is_directory;
    int error = open_name(place, DELETE, &file, &is_directory);
    if (error)
        return error;
    if (is_directory != of_directory)
        return nt_close_after(file, is_directory ? -EISDIR : -ENOTDIR);
    error = nt_set(file, NT_DISPOSITION_EX, &(ULONG){DELETE_AS_POSIX}, sizeof(ULONG));
    if (is_too_new(error))
        error = nt_set(file, FileDispositionInformation, &(BOOLEAN){TRUE}, sizeof(BOOLEAN));
    return nt_close_after(file, error);
}

int pro__os_unlink(os_place place) {
    return remove_name(place, false);
}

int pro__os_remove_directory(os_place place) {
    return remove_name(place, true);
}

static int give_name(HANDLE file, FILE_INFORMATION_CLASS how, ULONG flags, os_place place) {
    nt_path path;
    int error = pro__nt_path(place, &path);
    if (!error) {
        new_name name = {flags, path.root, (ULONG)(path.length * sizeof(WCHAR)), {0}};
        wmemcpy(name.text, path.text, path.length);
        error = nt_set(file, how, &name, sizeof name);
    }
    return error == -EILSEQ ? -EINVAL : error;
}

/* Windows would let a directory take a file's place, and says only "denied" of the reverse. */
static int replace_name(HANDLE file, bool is_directory, os_place to) {
    pro_file_info old;
    if (!pro__os_stat(to.descriptor, to.path, PRO_OPEN_NO_FOLLOW, &old) &&
        is_directory != (old.type == PRO_FILE_DIRECTORY))
        return is_directory ? -ENOTDIR : -EISDIR;
    int error = give_name(file, NT_RENAME_EX, REPLACE_AS_POSIX, to);
    return is_too_new(error) ? give_name(file, FileRenameInformation, TRUE, to) : error;
}

int pro__os_rename(os_place from, os_place to, unsigned flags) {
    if (flags & PRO_RENAME_EXCHANGE)
        return -EOPNOTSUPP;
    HANDLE file;
    bool is_directory;
    int error = open_name(from, DELETE, &file, &is_directory);
    if (error)
        return error;
    return nt_close_after(file, flags ? give_name(file, FileRenameInformation, FALSE, to)
                                      : replace_name(file, is_directory, to));
}

int pro__os_link(os_place from, os_place to) {
    HANDLE file;
    bool is_directory;
    int error = open_name(from, FILE_WRITE_ATTRIBUTES, &file, &is_directory);
    if (error)
        return error;
    return nt_close_after(file,
                          is_directory ? -EPERM : give_name(file, FileLinkInformation, FALSE, to));
}

int pro__os_sync_directory(os_place place) {
    HANDLE directory;
    int error = pro__nt_open(
        place, (nt_opening){.access = FILE_WRITE_DATA, .options = FILE_DIRECTORY_FILE}, &directory);
    return error ? error : nt_close_after(directory, win32_status(FlushFileBuffers(directory)));
}
