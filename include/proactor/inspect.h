/* What a loop runs on, and what it is doing. */
#ifndef PROACTOR_INSPECT_H
#define PROACTOR_INSPECT_H

#include <proactor/loop.h>

PRO_BEGIN_DECLS

/* The strings live as long as the loop. */
typedef struct pro_loop_info {
    const char *backend;         /* "uring", "epoll" or "poll" */
    const char *chosen_by;       /* "options", "PROACTOR_BACKEND" or "default" */
    const char *fallback_cause;  /* why a better backend did not start; NULL if none failed */
    const char *fallback_advice; /* what to change so that it does; NULL likewise */
    size_t buffer_size;
    size_t buffer_pool_bytes;
    uint32_t features; /* the pro_feature bits in use; some are probed when the loop first runs */
    uint32_t buffers_per_handle;
    uint32_t ring_entries; /* 0 on a reactor */
    uint32_t completion_entries;
    uint32_t turn_budget;
    uint32_t inbox_limit;
    uint32_t file_threads;
    uint32_t work_threads;
    uint64_t reserved[12];
} pro_loop_info;

PRO_API pro_loop_info pro_loop_describe(const pro_loop *loop);

typedef struct pro_loop_stats {
    uint64_t turns;         /* so far; each asks the kernel once for completions or events */
    uint64_t ops_submitted; /* so far */
    uint64_t ops_in_flight; /* the library's own included */
    uint64_t handles_open;
    uint64_t buffers_allocated; /* the pool's size */
    uint64_t buffers_lent;      /* held by the program, or received and not yet delivered */
    uint64_t receivers_starved; /* receives that wait for the pool to have a buffer */
    uint64_t inbox_depth;       /* posts that wait */
    uint64_t jobs_queued;       /* file calls and pro_work jobs that wait for a thread */
    uint64_t worker_threads;
    uint64_t reserved[22];
} pro_loop_stats;

PRO_API pro_loop_stats pro_loop_count(const pro_loop *loop);

/* The static name of one pro_feature bit, such as "defer_taskrun", or NULL. Any thread. */
PRO_API const char *pro_feature_name(uint32_t feature);

/* The static name of the nth backend in this build, best first; NULL past the last. Any thread. */
PRO_API const char *pro_backend_name(size_t index);

/* The library's version, such as "0.1.0". Any thread. */
PRO_API const char *pro_version(void);

PRO_END_DECLS

#endif
