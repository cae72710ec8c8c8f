#include "sim/base/shadow.h"
#include "os/fiber/checkers.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __linux__
CHECKER_API void __asan_get_shadow_mapping(size_t *scale, size_t *offset);

/* Clearing the shadow of a large and mostly untouched range would fault in every page of it. A
 * shadow page that is dropped reads as zeros too. */
static bool drop_shadow(char *memory, size_t size) {
    size_t scale;
    size_t offset;
    __asan_get_shadow_mapping(&scale, &offset);
    size_t span = (size_t)sysconf(_SC_PAGESIZE) << scale; /* what one shadow page covers */
    size_t head = -(uintptr_t)memory % span;
    size_t middle = size > head ? (size - head) / span * span : 0;
    void *shadow = (void *)(((uintptr_t)(memory + head) >> scale) + offset); /* NOLINT(*to-ptr) */
    if (!middle || madvise(shadow, middle >> scale, MADV_DONTNEED))
        return false;
    __asan_unpoison_memory_region(memory, head);
    __asan_unpoison_memory_region(memory + head + middle, size - head - middle);
    return true;
}
#else
static bool drop_shadow(char *memory, size_t size) {
    (void)memory, (void)size;
    return false;
}
#endif

void pro__sim_unpoison(char *memory, size_t size) {
    if (HAS_ASAN && !drop_shadow(memory, size))
        __asan_unpoison_memory_region(memory, size);
}
