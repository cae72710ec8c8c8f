/* Reading a directory. */
#include "os/windows/nt.h"

enum {
    BATCH_SIZE = 32 << 10,
    NAME_SIZE = 3 * 255 + 1
};

struct os_directory {
    os_descriptor directory;
    const FILE_ID_BOTH_DIR_INFO *next; /* in the batch, or NULL if that is used up */
    char name[NAME_SIZE];
    _Alignas(LONGLONG) char batch[BATCH_SIZE];
};

int pro__os_open_directory(os_place place, unsigned flags, os_directory **stream) {
    nt_opening how = {.access = FILE_LIST_DIRECTORY,
                      .options = FILE_DIRECTORY_FILE | FILE_SYNCHRONOUS_IO_NONALERT,
                      .flags = flags};
    HANDLE directory;
    pro_file_info info;
    int error = pro__nt_open(place, how, &directory);
    if (error)
        return error;
    error = pro__nt_describe(directory, &info);
    if (error || info.type == PRO_FILE_SYMLINK)
        return nt_close_after(directory, error ? error : -ELOOP);
    *stream = calloc(1, sizeof **stream);
    if (!*stream)
        return nt_close_after(directory, -ENOMEM);
    (*stream)->directory = (os_descriptor){
        .fd = (pro_fd)directory, .traits = TRAIT_UNPOLLABLE, .type = PRO_HANDLE_DIRECTORY};
    return 0;
}

/* Gives NULL at the end too, and then leaves `error` alone. */
static const FILE_ID_BOTH_DIR_INFO *take(os_directory *self, int *error) {
    const FILE_ID_BOTH_DIR_INFO *found = self->next;
    if (!found) {
        if (!GetFileInformationByHandleEx(win32_handle(&self->directory), FileIdBothDirectoryInfo,
                                          self->batch, sizeof self->batch)) {
            /* The second is how an empty root, which has no "." either, answers. */
            if (GetLastError() != ERROR_NO_MORE_FILES && GetLastError() != ERROR_FILE_NOT_FOUND)
                *error = win32_last_error();
            return NULL;
        }
        found = (const void *)self->batch;
    }
    self->next = found->NextEntryOffset
                     ? (const void *)((const char *)found + found->NextEntryOffset)
                     : NULL;
    int size = WideCharToMultiByte(CP_UTF8, 0, found->FileName,
                                   (int)(found->FileNameLength / sizeof(WCHAR)), self->name,
                                   NAME_SIZE - 1, NULL, NULL);
    self->name[size] = '\0';
    return found;
}

int pro__os_read_directory(os_directory *stream, bool in_full, pro_entry *entry) {
    int error = 0;
    for (const FILE_ID_BOTH_DIR_INFO *found; (found = take(stream, &error));) {
        if (!strcmp(stream->name, ".") || !strcmp(stream->name, ".."))
            continue;
        /* A reparse point has its tag in the place of EaSize. */
        *entry = (pro_entry){.name = stream->name,
                             .info.type = pro__nt_file_type(found->FileAttributes, found->EaSize),
                             .info.inode = (uint64_t)found->FileId.QuadPart};
        if (in_full) /* a directory's own record of a size or time may be stale */
            entry->error = pro_error_from_native(
                -pro__os_stat(&stream->directory, entry->name, PRO_OPEN_NO_FOLLOW, &entry->info));
        return 1;
    }
    return error;
}

void pro__os_close_directory(os_directory *stream) {
    CloseHandle(win32_handle(&stream->directory));
    free(stream);
}
