/* Makes liburing's calls that set up a ring, or register something with it, try again after EINTR.
 * Older kernels wait interruptibly in them, and the ring's own task work counts as a signal. */
#ifndef PROACTOR_BACKEND_URING_RETRY_H
#define PROACTOR_BACKEND_URING_RETRY_H

#include <errno.h>
#include <liburing.h>

#define URING_RETRY(call)                                                                          \
    __extension__({                                                                                \
        int retried_outcome;                                                                       \
        do                                                                                         \
            retried_outcome = (call);                                                              \
        while (retried_outcome == -EINTR);                                                         \
        retried_outcome;                                                                           \
    })

#define io_uring_queue_init_params(...) URING_RETRY(io_uring_queue_init_params(__VA_ARGS__))
#define io_uring_register(...) URING_RETRY(io_uring_register(__VA_ARGS__))
#define io_uring_register_probe(...) URING_RETRY(io_uring_register_probe(__VA_ARGS__))
#define io_uring_register_iowq_max_workers(...)                                                    \
    URING_RETRY(io_uring_register_iowq_max_workers(__VA_ARGS__))
#define io_uring_register_files_sparse(...) URING_RETRY(io_uring_register_files_sparse(__VA_ARGS__))
#define io_uring_register_files_update(...) URING_RETRY(io_uring_register_files_update(__VA_ARGS__))
#define io_uring_register_buffers_sparse(...)                                                      \
    URING_RETRY(io_uring_register_buffers_sparse(__VA_ARGS__))
#define io_uring_register_buffers_update_tag(...)                                                  \
    URING_RETRY(io_uring_register_buffers_update_tag(__VA_ARGS__))

#endif
