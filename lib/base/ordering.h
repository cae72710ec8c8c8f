/* Tells ThreadSanitizer of an order between threads that only the kernel knows. */
#ifndef PROACTOR_BASE_ORDERING_H
#define PROACTOR_BASE_ORDERING_H

#if defined(__SANITIZE_THREAD__)
#define FINDING_RACES 1
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define FINDING_RACES 1
#endif
#endif

#ifdef FINDING_RACES
#include <sanitizer/tsan_interface.h>
#define HAPPENS_BEFORE(token) __tsan_release((void *)(token))
#define HAPPENS_AFTER(token) __tsan_acquire((void *)(token))
#else
#define HAPPENS_BEFORE(token) ((void)(token))
#define HAPPENS_AFTER(token) ((void)(token))
#endif

#endif
