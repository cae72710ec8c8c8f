/* Connections, files, buffers and threads that the tests of several folders need. */
#ifndef TESTS_SUPPORT_COMMON_H
#define TESTS_SUPPORT_COMMON_H

#include "test.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)
#define MS PRO_MILLISECOND
/* Longer than any test may run. */
#define AN_HOUR (3600 * PRO_SECOND)

/* A request that must end with `error`. */
#define CHECK_GIVES(loop, request, error) CHECK_ERROR(pro_block_on((loop), (request)), (error))

/* A loop with nothing to do takes only the few turns that the measurement itself needs. */
#define CHECK_QUIET(loop) CHECK_LE((settle(loop), turns_during((loop), 50 * MS)), 10)

/* A TCP connection whose kernel buffers hold far less than STALL_SIZE. */
#define STALL_SIZE (2 * MIB)
test_pair narrow_pair(pro_loop *loop);

/* Starts writing STALL_SIZE bytes of `data` to `pair.far`, and returns once some have arrived. */
probe *stalled_write(test_pair pair, const char *data);

/* Starts a pro_recv_each on `pair.near`, pauses it, and lets `text` arrive. Whether the handle or
 * the kernel then holds the text depends on the backend. */
probe *paused_receive(test_pair pair, const char *text);

/* Reads `size` bytes, which must be `expected`. */
void expect_bytes(pro_handle *handle, const char *expected, size_t size);

/* A new file in the test's directory, kept, open for reading and writing at position 0. */
pro_handle *file_with(pro_loop *loop, const char *name, const void *data, size_t size);

/* Tries PRO_OPEN_BENEATH on a tree full of symlinks. POSIX only. */
void check_opens_only_beneath(pro_loop *loop);

pro_handle *udp_socket(pro_loop *loop);

/* Takes a pool buffer and copies `text` into it. */
pro_buffer *buffer_with(pro_loop *loop, const char *text);

/* Adds one to the unsigned at `counter`. They suit destructors and posts. */
void count_call(void *counter);
void count_post(pro_loop *loop, void *counter);

typedef struct test_thread test_thread;
test_thread *thread_start(void (*body)(void *arg), void *arg);
void thread_join(test_thread *thread);
void on_another_thread(void (*body)(void *arg), void *arg);

/* Identifies the calling thread among those alive. */
const void *thread_identity(void);

/* For threads that have no loop to wait with. */
void nap(void);
#define WAIT_UNTIL(condition)                                                                      \
    while (!(condition))                                                                           \
    nap()

/* RUN_UNTIL for a condition that changes without waking the loop. */
#define POLL_UNTIL(loop, condition)                                                                \
    while (!(condition))                                                                           \
    CHECK_OK(pro_loop_run_once((loop), MS))

#endif
