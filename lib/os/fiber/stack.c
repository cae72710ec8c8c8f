#include "os/fiber/stack.h"

#include "os/fiber/checkers.h"

#include <sys/mman.h>
#include <unistd.h>

#ifndef MAP_NORESERVE
#define MAP_NORESERVE 0
#endif

#ifdef PROACTOR_SYSTEM_LINUX
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

/* A guard in the page tables costs no mapping, so vm.max_map_count does not limit it. Valgrind does
 * not know such guards. An emulator may accept any advice and ignore it, which nonsense reveals. */
static bool guard_without_mapping(char *guard) {
    return !RUNNING_ON_VALGRIND && madvise(guard, STACK_GUARD_BYTES, MADV_GUARD_INSTALL) == 0 &&
           madvise(guard, STACK_GUARD_BYTES, -1) != 0;
}

/* One touched byte would otherwise commit 2 MiB where huge pages are always on. */
static void forbid_huge_pages(char *memory, size_t size) {
    madvise(memory, size, MADV_NOHUGEPAGE);
}

void pro__stack_discard(char *bottom, size_t size) {
    madvise(bottom, size, MADV_DONTNEED);
}
#else
static bool guard_without_mapping(char *guard) {
    (void)guard;
    return false;
}

static void forbid_huge_pages(char *memory, size_t size) {
    (void)memory;
    (void)size;
}

/* Elsewhere MADV_DONTNEED is a hint that frees nothing. */
void pro__stack_discard(char *bottom, size_t size) {
    (void)mmap(bottom, size, PROT_READ | PROT_WRITE,
               MAP_FIXED | MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
}
#endif

char *pro__stack_map(size_t size) {
    char *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    forbid_huge_pages(memory, size);
    return memory;
}

void pro__stack_unmap(char *memory, size_t size) {
    /* At the limit on mappings, cutting a hole in one fails. */
    if (munmap(memory, size) != 0)
        pro__stack_discard(memory, size);
}

bool pro__stack_guard(char *guard, size_t size) {
    (void)size;
    return guard_without_mapping(guard) || mprotect(guard, STACK_GUARD_BYTES, PROT_NONE) == 0;
}

void pro__stack_renew(char *bottom, size_t size) {
    (void)VALGRIND_MAKE_MEM_UNDEFINED(bottom, size);
}

size_t pro__stack_page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}
