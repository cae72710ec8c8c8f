/* Types and macros that all the other headers use. */
#ifndef PROACTOR_TYPES_H
#define PROACTOR_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define PRO_BEGIN_DECLS extern "C" {
#define PRO_END_DECLS }
#else
#define PRO_BEGIN_DECLS
#define PRO_END_DECLS
#endif
/* clang-format on */

#if defined(__GNUC__) && !defined(_WIN32)
#define PRO_API __attribute__((visibility("default")))
#else
#define PRO_API
#endif

/* One thread's dispatcher, timers and backend. See loop.h. */
typedef struct pro_loop pro_loop;
/* A socket, file, pipe or terminal that belongs to one loop. See handle.h. */
typedef struct pro_handle pro_handle;
/* A buffer borrowed from a loop's buffer pool. See buffer.h. */
typedef struct pro_buffer pro_buffer;
/* The implementation of one kind of request. See extend.h. */
typedef struct pro_class pro_class;

/* A native descriptor. Pointer-sized, because a Windows socket is. */
typedef intptr_t pro_fd;

/* Nanoseconds: a duration, or an instant on the clock that pro_now reads. */
typedef int64_t pro_time;
#define PRO_MICROSECOND INT64_C(1000)
#define PRO_MILLISECOND INT64_C(1000000)
#define PRO_SECOND INT64_C(1000000000)
/* An infinite timeout, or no deadline. */
#define PRO_FOREVER INT64_MAX

/* One piece of a vectored read or write. */
typedef struct pro_iovec {
    void *data;
    size_t size;
} pro_iovec;

/* The most pieces that one vectored request takes. More give PRO_EINVAL. */
#define PRO_IOVEC_MAX 1024

#endif
