/* What the tests of loops that run short of something share. */
#ifndef TESTS_SUPPORT_PRESSURE_H
#define TESTS_SUPPORT_PRESSURE_H

#include "posix.h"

#include <sys/socket.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

typedef pro_loop *loop_maker(const pro_loop_options *options);

/* Defines a test for each mode of the pool. Its body makes loops with `make_loop`. */
#define POOL_TEST(suite, name)                                                                     \
    static void suite##_##name##_in_mode(loop_maker *make_loop);                                   \
    BARE_TEST(suite, name##_mapped) {                                                              \
        suite##_##name##_in_mode(test_loop_without_allocator);                                     \
    }                                                                                              \
    BARE_TEST(suite, name##_allocated) {                                                           \
        suite##_##name##_in_mode(test_loop);                                                       \
    }                                                                                              \
    static void suite##_##name##_in_mode(loop_maker *make_loop)

/* Runs the loop until `condition` holds, and fails in good time if it never does. */
#define AWAIT(loop, condition)                                                                     \
    for (pro_time give_up = pro_now() + 60 * PRO_SECOND; !(condition);)                            \
    turn_before((loop), give_up, #condition)
void turn_before(pro_loop *loop, pro_time limit, const char *condition);

/* Runs the loop until several turns in a row have had nothing to do. */
void run_until_quiet(pro_loop *loop);

/* Skips a test whose figures hold for pages of 4 KiB. */
void need_small_pages(void);

static inline size_t bytes_lent(const pro_loop *loop) {
    return (size_t)pro_loop_get_stats(loop).buffer_bytes_lent;
}

/* Takes buffers until `sixteenths` of the pool are lent, or it has no more. */
void fill_pool(pro_loop *loop, size_t sixteenths);
/* Releases the latest `count` of those, or all that are left. */
void unfill_pool(size_t count);

/* A receive that must succeed. The caller releases the buffer. */
pro_buffer *receive(pro_handle *handle);

/* Writes to a socket behind its loop's back, and says how much it took without waiting. */
size_t push(pro_handle *socket, const void *data, size_t size);
/* Fills a socket's send buffer, so that the next send waits until its peer reads. */
void fill_send_buffer(pro_handle *socket);

/* Sends back what `socket` receives, until an error closes it. With `each` it uses pro_recv_each,
 * and does not wait for its sends. */
void start_echo(pro_handle *socket, bool each);

/* Checks that a new connection to such an echo gets its data back. */
void expect_service(pro_loop *loop);

#endif
