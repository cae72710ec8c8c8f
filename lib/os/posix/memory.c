#include "os/memory.h"
#include "os/substitute.h"

#include <sys/mman.h>
#include <unistd.h>

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

#define MAP_LAZY (MAP_PRIVATE | MAP_ANON | MAP_NORESERVE)

#ifdef PROACTOR_SYSTEM_LINUX
/* One touched byte would otherwise commit 2 MiB where huge pages are always on. */
static void forbid_huge_pages(char *memory, size_t size) {
    madvise(memory, size, MADV_NOHUGEPAGE);
}

void pro__os_discard(char *pages, size_t size) {
    madvise(pages, size, MADV_DONTNEED);
}
#else
static void forbid_huge_pages(char *memory, size_t size) {
    (void)memory;
    (void)size;
}

/* Elsewhere MADV_DONTNEED is a hint that frees nothing. */
void pro__os_discard(char *pages, size_t size) {
    (void)mmap(pages, size, PROT_READ | PROT_WRITE, MAP_FIXED | MAP_LAZY, -1, 0);
}
#endif

char *pro__os_map(size_t size) {
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_LAZY, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    forbid_huge_pages(memory, size);
    os_own_mapping(memory, size);
    return memory;
}

void pro__os_unmap(char *memory, size_t size) {
    os_disown(memory);
    /* At the limit on mappings, cutting a hole in one fails. */
    if (munmap(memory, size) != 0)
        pro__os_discard(memory, size);
}

size_t pro__os_page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}
