/* What a test is written with. Each test runs in a process of its own, under a time limit. On
 * Windows they share one, so mark a static that several of them change with PER_TEST.
 *
 *     TEST(read, delivers_what_the_peer_wrote) {
 *         test_pair pair = tcp_pair(loop);
 *         char text[8];
 *         probe *reading = start(loop, pro_read(pair.near, text, sizeof text));
 *         CHECK_OK(pro_block_on(loop, pro_write(pair.far, "hello", 5)));
 *         CHECK_BYTES(finish(reading), 5);
 *     }
 *
 * Afterwards its loops are destroyed, and it fails if any memory or descriptor has leaked.
 */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <proactor/proactor.h>

#include "runner.h"

#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Defines a test, whose body has a fresh `loop`. */
#define TEST(suite, name)                                                                          \
    static void suite##_##name##_with_loop(pro_loop *loop);                                        \
    BARE_TEST(suite, name) {                                                                       \
        suite##_##name##_with_loop(test_loop(NULL));                                               \
    }                                                                                              \
    static void suite##_##name##_with_loop(pro_loop *loop)

/* Defines a test that needs no loop, or makes its own. */
#define BARE_TEST(suite, name)                                                                     \
    static void suite##_##name##_body(void);                                                       \
    TEST_REGISTER(suite, name) {                                                                   \
        test_run(suite##_##name##_body);                                                           \
    }                                                                                              \
    static void suite##_##name##_body(void)

/* ---- Checks. One that fails ends the test. They work in handlers, threads and children. ---- */

#define FAIL(...) test_fail(__FILE__, __LINE__, __VA_ARGS__)
#define SKIP(reason) test_skip(reason)
#define CHECK(condition) test_check(__FILE__, __LINE__, #condition, (condition))

/* Integers. */
#define CHECK_EQ(actual, expected) TEST_COMPARE(actual, "==", expected)
#define CHECK_LE(actual, most) TEST_COMPARE(actual, "<=", most)
#define CHECK_GE(actual, least) TEST_COMPARE(actual, ">=", least)

/* These two take an error code or a pro_result. */
#define CHECK_OK(outcome) CHECK_ERROR(outcome, 0)
#define CHECK_ERROR(outcome, expected)                                                             \
    _Generic((outcome), pro_result                                                                 \
             : test_check_result, default                                                          \
             : test_check_error)(__FILE__, __LINE__, #outcome, (outcome), (expected))

/* A result that succeeded and moved `count` bytes. */
#define CHECK_BYTES(result, count) test_check_bytes(__FILE__, __LINE__, #result, (result), (count))

#define CHECK_TEXT(actual, expected) test_check_text(__FILE__, __LINE__, (actual), (expected))
#define CHECK_CONTAINS(text, part) test_check_contains(__FILE__, __LINE__, (text), (part))
#define CHECK_MEMORY(actual, expected, size) CHECK(memcmp((actual), (expected), (size)) == 0)

/* ---- Where systems differ. ---- */

/* Skips the test on a system that lacks a pro_capability. */
#define NEED(capability)                                                                           \
    ((pro_capabilities() & (capability)) ? (void)0 : SKIP("this system lacks " #capability))

/* Skips the test where its suite runs on a simulated host. A call of the system does too. */
void need_real_system(const char *reason);

#ifdef _WIN32
#define ON_WINDOWS true
#define PER_TEST __attribute__((section(".fresh$m"))) /* zeroed before each test */
bool test_under_wine(void);
#define SKIP_UNDER_WINE(reason) (test_under_wine() ? SKIP("Wine " reason) : (void)0)
#else
#define ON_WINDOWS false
#define PER_TEST
#define SKIP_UNDER_WINE(reason) ((void)0)
#endif

/* How a file that was given these permissions reports them. Windows keeps only "read-only". */
#define PERMISSIONS_KEPT(given) (!ON_WINDOWS ? (given) : (given)&0200 ? 0666 : 0444)

/* ---- Things that are cleaned up when the test ends. For one thread at a time. ---- */

/* `options`, which may be NULL, with the counting allocator and the features under test. */
pro_loop_options test_options(const pro_loop_options *options);

/* A loop made from test_options. The test may destroy it early. */
pro_loop *test_loop(const pro_loop_options *options);

/* The same without the counting allocator, so that its pool maps buffers as it does by default. */
pro_loop *test_loop_without_allocator(const pro_loop_options *options);

/* Takes over a reference to `handle`, and returns it. */
pro_handle *keep(pro_handle *handle);

/* Runs a request that must give a handle, and keeps that. */
pro_handle *open_handle(pro_loop *loop, pro_request request);

/* Zeroed memory that outlives the test's loops. */
void *test_alloc(size_t size);

/* Calls `function` when the test ends, after its loops are destroyed; the latest first. */
void test_cleanup(void (*function)(void *), void *arg);

/* The path of `name` in an empty directory that belongs to this test. */
const char *test_path(const char *name);

/* ---- Probes: ops that record what their handler sees. ---- */

typedef struct probe {
    pro_op op;
    pro_loop *loop;
    pro_result result; /* the final one, whose value is the test's to release */
    pro_result latest; /* the latest that had `more` set; its value has been released */
    uint64_t bytes;    /* the sum over those */
    unsigned results;  /* how many of those */
    unsigned finals;   /* how many final results */
    unsigned order;    /* rises with each final result of any probe */
} probe;

/* Submits `request` on a new probe. */
probe *start(pro_loop *loop, pro_request request);

/* Submits `request` on a probe that has finished, whose counts go on. */
void restart(probe *finished, pro_request request);

/* The handler of a probe, which is its `arg`. */
void probe_record(pro_op *op, pro_result result, void *arg);

/* Runs the loop until the probe has its final result, and returns that. */
pro_result finish(probe *started);

#define RUN_UNTIL(loop, condition)                                                                 \
    while (!(condition))                                                                           \
    CHECK_OK(pro_loop_run_once((loop), PRO_FOREVER))

/* Runs a few turns without waiting, so that what was submitted reaches the kernel. */
void settle(pro_loop *loop);

/* Runs the loop for `duration`, and returns how many turns it took. Many mean that it spins. */
uint64_t turns_during(pro_loop *loop, pro_time duration);

/* ---- Connections. All handles are kept. ---- */

typedef struct test_pair {
    pro_handle *near;
    pro_handle *far;
} test_pair;

/* On loopback; `near` was accepted and `far` connected. `options` may be NULL. */
test_pair tcp_pair(pro_loop *loop);
test_pair tcp_pair_with(pro_loop *loop, const pro_socket_options *options);
test_pair unix_pair(pro_loop *loop);
/* `near` reads and `far` writes. */
test_pair pipe_pair(pro_loop *loop);

pro_handle *tcp_listener(pro_loop *loop);
pro_address address_of(const pro_handle *socket);
pro_handle *connect_to(pro_loop *loop, const pro_handle *listener);

/* Writes `text`; reads exactly as many bytes, which must equal it. */
void send_text(pro_handle *handle, const char *text);
void expect_text(pro_handle *handle, const char *text);

/* ---- Data. ---- */

/* `size` bytes, from test_alloc, in which a gap, a repeat or a swap shows. */
char *test_pattern(size_t size);

/* A number below `bound`, from the same sequence in every run. */
uint32_t test_random(uint32_t bound);

/* ---- The counting allocator. Any thread. ---- */

const pro_allocator *test_allocator(void);
/* How many allocations were asked for so far, and how many bytes are out. */
uint64_t memory_allocations(void);
uint64_t memory_in_use(void);
/* Lets `count` more allocations succeed, and refuses the rest until memory_restore. */
void memory_fail_after(uint64_t count);
/* The same, but it refuses only `refusals` in a row. */
void memory_fail_briefly(uint64_t count, uint64_t refusals);
/* Returns whether any was refused. */
bool memory_restore(void);

/* How many descriptors the process has open. */
size_t open_descriptors(void);

/* ---- What the macros expand to. ---- */

#define TEST_COMPARE(actual, relation, expected)                                                   \
    test_compare(__FILE__, __LINE__, #actual, (int64_t)(actual), relation, (int64_t)(expected))

void test_run(void (*body)(void));
_Noreturn void test_skip(const char *reason);
__attribute__((format(PRINTF_FORMAT, 3, 4))) _Noreturn void test_fail(const char *file, int line,
                                                                      const char *format, ...);

/* Inline, so that static analysis knows what holds after it. */
static inline void test_check(const char *file, int line, const char *source, bool holds) {
    if (!holds)
        test_fail(file, line, "%s is false", source);
}

void test_compare(const char *file, int line, const char *source, int64_t actual,
                  const char *relation, int64_t expected);
void test_check_error(const char *file, int line, const char *source, int actual, int expected);
void test_check_result(const char *file, int line, const char *source, pro_result actual,
                       int expected);
void test_check_bytes(const char *file, int line, const char *source, pro_result actual,
                      uint64_t count);
void test_check_text(const char *file, int line, const char *actual, const char *expected);
void test_check_contains(const char *file, int line, const char *text, const char *part);

#endif
