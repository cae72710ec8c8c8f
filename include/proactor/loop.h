/* The loop: creating, running and destroying it. */
#ifndef PROACTOR_LOOP_H
#define PROACTOR_LOOP_H

#include <proactor/error.h>
#include <proactor/types.h>

PRO_BEGIN_DECLS

/* Replaces malloc and free for one loop. Both may be called from any thread. Memory must be
 * aligned as malloc's is. `release` gets the size that was asked for. */
typedef struct pro_allocator {
    void *(*allocate)(void *state, size_t size);
    void (*release)(void *state, void *memory, size_t size);
    void *state;
} pro_allocator;

/* Optional io_uring features. The backend uses each one that the kernel supports, and works without
 * the others. */
enum pro_feature {
    PRO_FEATURE_SINGLE_ISSUER = 1 << 0,
    PRO_FEATURE_DEFER_TASKRUN = 1 << 1,
    PRO_FEATURE_SUBMIT_ALL = 1 << 2,
    PRO_FEATURE_REGISTERED_RING = 1 << 3,
    /* These three are never used, because they take input before the program has asked for it. */
    PRO_FEATURE_MULTISHOT_ACCEPT = 1 << 4,
    PRO_FEATURE_BUFFER_RING = 1 << 5,
    PRO_FEATURE_MULTISHOT_RECV = 1 << 6,
    PRO_FEATURE_WORKER_CAP = 1 << 7,
    PRO_FEATURE_NO_IOWAIT = 1 << 8,
    PRO_FEATURE_PIPE_NOSIGNAL = 1 << 9,
    PRO_FEATURE_SQPOLL = 1 << 10,            /* opt-in */
    PRO_FEATURE_REGISTERED_FILES = 1 << 11,  /* for busy handles */
    PRO_FEATURE_REGISTERED_MEMORY = 1 << 12, /* for memory from pro_aligned_allocate */
    PRO_FEATURE_MULTISHOT_POLL = 1 << 13,    /* one for each busy stream socket */
    /* All features that this header knows. To disable future ones too, use UINT32_MAX. */
    PRO_FEATURE_ALL = (1 << 14) - 1
};

/* Zero means the default in every field. */
typedef struct pro_loop_options {
    /* "uring", "epoll", "kqueue" or "poll". Default: $PROACTOR_BACKEND, else the best that works.
     */
    const char *backend;
    const pro_allocator *allocator;
    /* The capacity of a pool buffer, 64 bytes to 16 MiB. If this is set, every receive may fill a
     * whole buffer, and each buffer counts in full against the pool's limit. Default: 128 KiB,
     * halved until the pool holds 2,048 buffers or the size is 16 KiB; buffer.h says how those are
     * counted. */
    size_t buffer_size;
    /* The buffer pool's limit, from 2 to 65,536 times `buffer_size`. Default: 256 MiB. */
    size_t buffer_pool_bytes;
    /* How many buffers received from one handle the program may hold. Default: 1/64 of the pool and
     * at least 2, but fewer when the pool runs low. */
    uint32_t buffers_per_handle;
    /* The size of io_uring's submission queue, at most 32,768. Default: 1,024. */
    uint32_t ring_entries;
    /* The size of its completion queue, at least `ring_entries`. Default: 4 times that. */
    uint32_t completion_entries;
    /* The most handlers that a turn runs beyond those ready when it began. Default: 256, or fewer
     * once the turn has taken 500 microseconds. */
    uint32_t turn_budget;
    uint32_t inbox_limit; /* the most posts that may wait, up to 4,194,304; default: 16,384 */
    /* The most threads for file calls. It also caps io_uring's kernel workers. If calls are stuck
     * on one device, the other devices get as many again; see docs/pools.md. Default: 32. */
    uint32_t file_threads;
    /* The most threads for pro_work. Default: the CPU count, and at least 4. */
    uint32_t work_threads;
    uint32_t enable_features;  /* opt-in pro_feature bits */
    uint32_t disable_features; /* pro_feature bits to leave off */
    /* The percentage of each turn, 1 to 99, that is reserved for I/O. A turn first calls the
     * handlers of completed I/O and timers, and then runs queued tasks for no more than the
     * remaining share. It replaces `turn_budget`. Default: handlers and tasks share one FIFO
     * queue. */
    uint8_t io_share;
    bool embedded; /* another loop will drive this one; see embed.h */
    uint8_t reserved_flags[2];
    /* How long to busy-poll for I/O and posts before sleeping, at most a second. This cuts latency,
     * but keeps a core busy while events arrive more often than this. Negative: never spin.
     * Default: $PROACTOR_SPIN_US microseconds, else never. */
    pro_time spin;
    /* The bytes in flight on one device that I/O queues divide among them, while more than one uses
     * it; see queue.h. Less gives lower latency, and more a busier disk. Default: 1 MiB. */
    uint32_t disk_window;
    uint32_t reserved_word;
    uint64_t reserved[10];
} pro_loop_options;

/* A sentence that names the cause of a failure and, where it is known, what to change. */
typedef struct pro_reason {
    char text[512];
} pro_reason;

/* Creates a loop, on any thread. It belongs to the thread that first runs it. `options` and `why`
 * may be NULL. If a backend was requested by name and is unknown or cannot start, this gives
 * PRO_EBACKEND instead of falling back. On any error `*loop` is NULL and `why` says more. */
PRO_API int pro_loop_create(pro_loop **loop, const pro_loop_options *options, pro_reason *why);

/* Cancels every op, runs their handlers and any accepted posts, closes every handle and frees the
 * loop. Ops submitted meanwhile complete with PRO_ECLOSED. Handles and buffers that the program
 * still holds must be released, before or afterwards; nothing else can be done with them.
 *
 * Inside a handler, this only starts the destruction, and the call that is running the loop
 * finishes it. From another thread it works only if no op is in flight, and otherwise gives
 * PRO_ETHREAD. In a forked child it touches nothing and gives PRO_EFORKED. NULL is ignored. */
PRO_API int pro_loop_destroy(pro_loop *loop);

/* Runs until no foreground op remains or pro_loop_stop is called. Returns 0, PRO_ENESTED inside a
 * handler, PRO_ETHREAD on a thread other than the first to run it, or PRO_EFORKED in a child. Any
 * other error means that the backend has failed, and ops in flight may never complete. */
PRO_API int pro_loop_run(pro_loop *loop);

/* Runs one turn, which is one iteration of the loop: waits at most `timeout` for something to
 * happen, then calls the handlers that are ready. With 0 it never blocks. Errors are those of
 * pro_loop_run. */
PRO_API int pro_loop_run_once(pro_loop *loop, pro_time timeout);

/* Makes pro_loop_run return after the current turn. If it is not running, this applies to the next
 * call. Ops stay in flight. */
PRO_API void pro_loop_stop(pro_loop *loop);

PRO_END_DECLS

#endif
