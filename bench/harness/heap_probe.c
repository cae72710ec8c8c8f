/* Counts an unmodified program's allocations, through LD_PRELOAD. Needs glibc. */

/* This file defines mmap and mmap64 separately, so one must not be renamed to the other. */
#undef _FILE_OFFSET_BITS

#include "heap_probe.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

/* dlsym may allocate, so the allocator is reached by its second names instead. */
void *real_malloc(size_t size) __asm__("__libc_malloc");
void *real_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *real_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *real_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void real_free(void *block) __asm__("__libc_free");

static heap_counters before_attaching;
static heap_counters *counters = &before_attaching;

__attribute__((constructor)) static void attach(void) {
    const char *descriptor = getenv(HEAP_PROBE_VARIABLE);
    if (!descriptor)
        return;
    void *shared = mmap(NULL, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED,
                        (int)strtol(descriptor, NULL, 10), 0);
    if (shared == MAP_FAILED)
        return;
    counters = shared;
    counters->attached = true;
}

static long long footprint(void *block) {
    return block ? (long long)(malloc_usable_size(block) + sizeof(size_t)) : 0;
}

static void *counted(void *block) {
    counters->allocations++;
    counters->bytes += footprint(block);
    return block;
}

/* libc's headers give these parameters reserved names. */
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

void *malloc(size_t size) {
    return counted(real_malloc(size));
}

void *calloc(size_t count, size_t size) {
    return counted(real_calloc(count, size));
}

void *realloc(void *block, size_t size) {
    long long before = footprint(block);
    void *moved = real_realloc(block, size);
    if (moved || size == 0)
        counters->bytes -= before;
    return counted(moved);
}

void *memalign(size_t alignment, size_t size) {
    return counted(real_memalign(alignment, size));
}

void *aligned_alloc(size_t alignment, size_t size) {
    return memalign(alignment, size);
}

int posix_memalign(void **block, size_t alignment, size_t size) {
    *block = memalign(alignment, size);
    return *block ? 0 : ENOMEM;
}

void free(void *block) {
    counters->bytes -= footprint(block);
    real_free(block);
}

void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset) {
    __typeof__(mmap64) *real_mmap = (__typeof__(mmap64) *)dlsym(RTLD_NEXT, "mmap64");
    counters->allocations++;
    return real_mmap(address, size, protection, flags, fd, offset);
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    return mmap64(address, size, protection, flags, fd, offset);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
