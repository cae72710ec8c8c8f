/* A real kill frees what a program had from malloc, and a simulated one cannot: a global may point
 * to it. Under LeakSanitizer, this notes each host's blocks, and excuses those of a killed host. A
 * host that ends by itself is checked as any program is. */
#include "sim/host/thread.h"

#ifdef __ELF__
#define SANITIZER_API __attribute__((weak, visibility("default")))

typedef void allocation_hook(const volatile void *memory, size_t size);
typedef void release_hook(const volatile void *memory);

SANITIZER_API int __sanitizer_install_malloc_and_free_hooks(allocation_hook *, release_hook *);
SANITIZER_API void __lsan_ignore_object(const void *memory);

/* The set grows with malloc too. */
static _Thread_local bool is_noting;

static void excuse(void *memory, size_t size) {
    (void)size;
    __lsan_ignore_object(memory);
}

static void on_allocation(const volatile void *memory, size_t size) {
    if (!pro__sim_current_thread || is_noting || !memory)
        return;
    is_noting = true;
    pro__sim_resources_add(&pro__sim_current_thread->process->program_memory,
                           (resource){(void *)memory, size, excuse});
    is_noting = false;
}

static void on_release(const volatile void *memory) {
    if (pro__sim_current_thread && !is_noting)
        pro__sim_resources_remove(&pro__sim_current_thread->process->program_memory,
                                  (const void *)memory);
}

static void install(void) {
    __sanitizer_install_malloc_and_free_hooks(on_allocation, on_release);
}

void pro__sim_leaks_watch(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (__lsan_ignore_object && __sanitizer_install_malloc_and_free_hooks)
        pthread_once(&once, install);
}
#else
void pro__sim_leaks_watch(void) {
}
#endif

void pro__sim_leaks_forget(process *self, bool was_killed) {
    if (was_killed)
        pro__sim_resources_release(&self->program_memory);
    free(self->program_memory.slots);
}
