#include "os/fiber/stack.h"

#include "os/fiber/checkers.h"
#include "os/memory.h"

#include <sys/mman.h>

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
#else
static bool guard_without_mapping(char *guard) {
    (void)guard;
    return false;
}
#endif

char *pro__stack_map(size_t size) {
    return pro__os_map(size);
}

void pro__stack_unmap(char *memory, size_t size) {
    pro__os_unmap(memory, size);
}

void pro__stack_discard(char *bottom, size_t size) {
    pro__os_discard(bottom, size);
}

bool pro__stack_guard(char *guard, size_t size) {
    (void)size;
    return guard_without_mapping(guard) || mprotect(guard, STACK_GUARD_BYTES, PROT_NONE) == 0;
}

void pro__stack_renew(char *bottom, size_t size) {
    (void)VALGRIND_MAKE_MEM_UNDEFINED(bottom, size);
}

size_t pro__stack_page_size(void) {
    return pro__os_page_size();
}
