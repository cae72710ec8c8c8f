/* Files through the native API. Win32 cannot open a name relative to an open directory. */
#ifndef PROACTOR_OS_WINDOWS_NT_H
#define PROACTOR_OS_WINDOWS_NT_H

#include "os/path.h"
#include "os/windows/win32.h"

#include <winternl.h>

enum {
    NT_PATH_MAX = 4096 /* in UTF-16 units */
};

typedef struct nt_path {
    HANDLE root; /* the directory that it starts from, or NULL */
    size_t length;
    WCHAR text[NT_PATH_MAX];
} nt_path;

int pro__nt_path(os_place place, nt_path *path);

/* What to open a file for, and how. The three in the middle are as NtCreateFile takes them. */
typedef struct nt_opening {
    ACCESS_MASK access;
    ULONG disposition; /* default: FILE_OPEN */
    ULONG options;
    ULONG attributes;
    unsigned flags; /* PRO_OPEN_NO_FOLLOW opens a link itself; PRO_OPEN_BENEATH */
} nt_opening;

/* A place without a path is its descriptor's file, opened anew. */
int pro__nt_open(os_place place, nt_opening how, HANDLE *opened);

int pro__nt_describe(HANDLE file, pro_file_info *info);
pro_file_type pro__nt_file_type(DWORD attributes, DWORD reparse_tag);

int pro__nt_status(NTSTATUS status);

static inline int nt_query(HANDLE file, FILE_INFORMATION_CLASS what, void *answer, ULONG size) {
    return pro__nt_status(NtQueryInformationFile(file, &(IO_STATUS_BLOCK){0}, answer, size, what));
}

static inline int nt_set(HANDLE file, FILE_INFORMATION_CLASS what, void *value, ULONG size) {
    return pro__nt_status(NtSetInformationFile(file, &(IO_STATUS_BLOCK){0}, value, size, what));
}

/* For a handle that has served its purpose, with that purpose's outcome. */
static inline int nt_close_after(HANDLE file, int outcome) {
    CloseHandle(file);
    return outcome;
}

/* File times count hundreds of nanoseconds since 1601. */
#define NT_TICKS_PER_SECOND INT64_C(10000000)
#define NT_SECONDS_BEFORE_1970 INT64_C(11644473600)

#endif
