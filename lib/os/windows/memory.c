#include "os/memory.h"

#include <windows.h>

size_t pro__os_page_size(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}

char *pro__os_map(size_t size) {
    return VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void pro__os_unmap(char *memory, size_t size) {
    (void)size;
    VirtualFree(memory, 0, MEM_RELEASE);
}

/* Unlocking pages that are not locked takes them out of the working set. */
void pro__os_discard(char *pages, size_t size) {
    VirtualAlloc(pages, size, MEM_RESET, PAGE_READWRITE);
    VirtualUnlock(pages, size);
}
