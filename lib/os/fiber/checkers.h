/* The calls that tell ASan, TSan and valgrind about stacks. */
#ifndef PROACTOR_OS_FIBER_CHECKERS_H
#define PROACTOR_OS_FIBER_CHECKERS_H

#include <stddef.h>

/* The sanitizers' functions are weak, so they are found whenever the program has them, even if the
 * library was built without. Mach-O has no undefined weak symbols, and needs the same build. */
#ifdef __ELF__
#define CHECKER_API __attribute__((weak, visibility("default")))
#define HAS_ASAN (__sanitizer_start_switch_fiber != NULL)
#define HAS_TSAN (__tsan_switch_to_fiber != NULL)
#else
#define CHECKER_API
#define HAS_ASAN __has_feature(address_sanitizer)
#define HAS_TSAN __has_feature(thread_sanitizer)
#endif

CHECKER_API void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
CHECKER_API void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom,
                                                 size_t *old_size);
CHECKER_API void __asan_unpoison_memory_region(const volatile void *memory, size_t size);
CHECKER_API void *__tsan_get_current_fiber(void);
CHECKER_API void *__tsan_create_fiber(unsigned flags);
CHECKER_API void __tsan_destroy_fiber(void *fiber);
CHECKER_API void __tsan_switch_to_fiber(void *fiber, unsigned flags);

#if __has_include(<valgrind/memcheck.h>)
#include <valgrind/memcheck.h>
#else
#define RUNNING_ON_VALGRIND 0
#define VALGRIND_STACK_REGISTER(lowest, highest) 0U
#define VALGRIND_STACK_DEREGISTER(id) (void)(id)
#define VALGRIND_MAKE_MEM_UNDEFINED(memory, size) ((void)(memory), (size))
#endif

#endif
