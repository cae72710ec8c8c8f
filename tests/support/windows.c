/* The parts of the harness that posix.c has elsewhere. */
#include "descriptors.h"
#include "test.h"

#include <stdio.h>
#include <wchar.h>
#include <windows.h>

/* Handles are multiples of four, and freed ones are used again. */
enum {
    HANDLE_STEP = 4,
    WIDEST_GAP = 64 * HANDLE_STEP
};

bool test_under_wine(void) {
    return GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version");
}

/* Files, pipes and sockets. The system keeps threads and events of its own for later. */
size_t open_descriptors(void) {
    size_t count = 0;
    for (uintptr_t value = HANDLE_STEP, end = WIDEST_GAP; value < end; value += HANDLE_STEP) {
        if (GetHandleInformation((HANDLE)value, &(DWORD){0})) {
            count += GetFileType((HANDLE)value) != FILE_TYPE_UNKNOWN;
            end = value + WIDEST_GAP;
        }
    }
    return count;
}

size_t open_descriptors_at_rest(void) {
    return open_descriptors();
}

/* NOLINTNEXTLINE(misc-no-recursion): a test's tree is shallow */
static void remove_tree(const WCHAR *path) {
    SetFileAttributesW(path, FILE_ATTRIBUTE_NORMAL);
    if (DeleteFileW(path))
        return;
    WCHAR inner[1024];
    WIN32_FIND_DATAW found;
    (void)swprintf(inner, COUNT_OF(inner), L"%ls\\*", path);
    HANDLE search = FindFirstFileW(inner, &found);
    CHECK(search != INVALID_HANDLE_VALUE);
    do {
        (void)swprintf(inner, COUNT_OF(inner), L"%ls\\%ls", path, found.cFileName);
        if (wcscmp(found.cFileName, L".") != 0 && wcscmp(found.cFileName, L"..") != 0)
            remove_tree(inner);
    } while (FindNextFileW(search, &found));
    FindClose(search);
    CHECK(RemoveDirectoryW(path));
}

static WCHAR directory[MAX_PATH + 64];

static void remove_directory(void *arg) {
    (void)arg;
    remove_tree(directory);
    directory[0] = 0;
}

const char *test_path(const char *name) {
    if (!directory[0]) {
        DWORD length = GetTempPathW(MAX_PATH, directory);
        (void)swprintf(directory + length, COUNT_OF(directory) - length, L"proactor-test-%lx-%lx",
                       GetCurrentProcessId(), GetTickCount());
        CHECK(CreateDirectoryW(directory, NULL));
        test_cleanup(remove_directory, NULL);
    }
    size_t size = 3 * COUNT_OF(directory) + strlen(name);
    char *path = test_alloc(size);
    size_t used =
        (size_t)WideCharToMultiByte(CP_UTF8, 0, directory, -1, path, (int)size, NULL, NULL);
    (void)snprintf(path + used - 1, size - used, "/%s", name);
    return path;
}
