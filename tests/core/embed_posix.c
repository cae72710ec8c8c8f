/* A loop inside a host that has nothing but poll. A lost wake-up hangs the test. */
#include "support/posix.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/socket.h>

#define AN_HOUR (3600 * PRO_SECOND)

enum {
    WATCHES_MAX = 512
};

static pro_loop *embedded_loop(pro_loop_options options) {
    options.embedded = true;
    return test_loop(&options);
}

typedef struct watch_set {
    struct pollfd entries[WATCHES_MAX];
    size_t count;
} watch_set;

static watch_set watches_of(pro_loop *loop) {
    pro_watch watches[WATCHES_MAX];
    watch_set set = {0};
    CHECK_OK(pro_loop_watches(loop, watches, WATCHES_MAX, &set.count));
    CHECK(set.count >= 1 && set.count <= WATCHES_MAX);
    for (size_t i = 0; i < set.count; i++) {
        set.entries[i].fd = (int)watches[i].fd;
        set.entries[i].events = (short)((watches[i].events & PRO_READABLE ? POLLIN : 0) |
                                        (watches[i].events & PRO_WRITABLE ? POLLOUT : 0));
    }
    return set;
}

static bool sleep_on(watch_set set, int milliseconds) {
    int ready;
    while ((ready = poll(set.entries, set.count, milliseconds)) < 0)
        CHECK_EQ(errno, EINTR);
    return ready;
}

static void host_step(pro_loop *loop, int milliseconds) {
    sleep_on(watches_of(loop), milliseconds);
    CHECK_OK(pro_loop_run_ready(loop));
}

/* This host never asks for the timeout, so the descriptor alone has to do. */
#define WATCH_UNTIL(loop, condition)                                                               \
    while (!(condition))                                                                           \
    host_step((loop), -1)

#define HOST_UNTIL(loop, condition)                                                                \
    while (!(condition))                                                                           \
    host_step((loop), pro_loop_timeout_ms(loop))

/* Runs until the descriptors fall silent, which must not take long, and returns them. */
static watch_set fall_quiet(pro_loop *loop) {
    watches_of(loop); /* until a loop has a thread, its timeout is 0 */
    for (int runs = 0; pro_loop_timeout(loop) == 0 || sleep_on(watches_of(loop), 10); runs++) {
        CHECK_LE(runs, 10);
        host_step(loop, -1);
    }
    return watches_of(loop);
}

/* The host sleeps on what it was told before `action`, and must be woken all the same. */
#define CHECK_WAKES(loop, action)                                                                  \
    do {                                                                                           \
        watch_set before = fall_quiet(loop);                                                       \
        action;                                                                                    \
        CHECK(sleep_on(before, -1));                                                               \
    } while (0)

/* A connection whose far end the loop knows nothing of. */
typedef struct line {
    pro_handle *near;
    int far;
} line;

static void close_far_end(void *fd) {
    close((int)(intptr_t)fd);
}

static line open_line(pro_loop *loop) {
    int ends[2];
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    test_cleanup(close_far_end, (void *)(intptr_t)ends[1]);
    return (line){adopt(loop, ends[0], PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK), ends[1]};
}

static void say(line to, char byte) {
    CHECK_EQ(write(to.far, &byte, 1), 1);
}

static void check_reads_arrive(pro_loop *loop) {
    enum {
        READS = 100
    };
    line lines[READS];
    probe *reads[READS];
    char bytes[READS];
    for (int i = 0; i < READS; i++) {
        lines[i] = open_line(loop);
        reads[i] = start(loop, pro_read(lines[i].near, &bytes[i], 1));
    }
    fall_quiet(loop);
    for (int i = 0; i < READS; i++)
        say(lines[i], (char)i);
    for (int i = 0; i < READS; i++) {
        WATCH_UNTIL(loop, reads[i]->finals);
        CHECK_BYTES(reads[i]->result, 1);
        CHECK_EQ(bytes[i], i);
    }
    fall_quiet(loop);
    CHECK_EQ(pro_loop_timeout_ms(loop), -1);
}

BARE_TEST(embed, a_hundred_reads_arrive_and_then_the_descriptor_is_quiet) {
    check_reads_arrive(embedded_loop((pro_loop_options){0}));
}

BARE_TEST(embed, an_overflowing_ring_loses_no_read_and_no_wake_up) {
    pro_loop *loop = embedded_loop((pro_loop_options){.ring_entries = 4, .completion_entries = 4});
    check_reads_arrive(loop);
    CHECK_WAKES(loop, start(loop, pro_nop()));
}

BARE_TEST(embed, an_idle_server_never_wakes_its_host) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    start(loop, pro_accept_each(tcp_listener(loop)));
    CHECK(!sleep_on(fall_quiet(loop), 200));
    CHECK_EQ(pro_loop_timeout(loop), PRO_FOREVER);
}

BARE_TEST(embed, completions_are_not_deferred_until_the_ring_is_entered) {
    pro_loop *loop =
        embedded_loop((pro_loop_options){.enable_features = PRO_FEATURE_DEFER_TASKRUN});
    CHECK(pro_loop_describe(loop).embedded);
    CHECK_EQ(pro_loop_describe(loop).features & PRO_FEATURE_DEFER_TASKRUN, 0);
}

BARE_TEST(embed, ops_submitted_before_the_first_run_wake_the_host) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    probe *writing = start(loop, pro_write(open_line(loop).near, "x", 1));
    CHECK_EQ(pro_loop_timeout(loop), 0);
    WATCH_UNTIL(loop, writing->finals);
    CHECK_BYTES(writing->result, 1);
}

static void count_post(pro_loop *loop, void *count) {
    (void)loop;
    ++*(unsigned *)count;
}

/* The first post finds the completion queue full, which ends the ring's watch for posts. */
BARE_TEST(embed, posts_still_wake_the_host_after_one_met_an_overflow) {
    pro_loop *loop = embedded_loop((pro_loop_options){.ring_entries = 4, .completion_entries = 4});
    pro_inbox *inbox = pro_loop_inbox(loop);
    unsigned posts = 0;
    line lines[16];
    probe *reads[COUNT_OF(lines)];
    char byte;
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        lines[i] = open_line(loop);
        reads[i] = start(loop, pro_read(lines[i].near, &byte, 1));
    }
    fall_quiet(loop);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        say(lines[i], 'x');
    CHECK_OK(pro_post(inbox, count_post, &posts));
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        WATCH_UNTIL(loop, reads[i]->finals && posts == 1);
    CHECK_WAKES(loop, CHECK_OK(pro_post(inbox, count_post, &posts)));
    WATCH_UNTIL(loop, posts == 2);
    pro_inbox_release(inbox);
}

BARE_TEST(embed, a_duplicate_of_a_closed_socket_does_not_wake_the_host) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    line closed = open_line(loop);
    int duplicate = dup((int)pro_handle_fd(closed.near));
    start(loop, pro_recv_each(closed.near));
    fall_quiet(loop);
    probe *closing = start(loop, pro_close(closed.near));
    WATCH_UNTIL(loop, closing->finals);
    watch_set watches = fall_quiet(loop);
    say(closed, 'x');
    CHECK(!sleep_on(watches, 10));
    CHECK_EQ(close(duplicate), 0);
}

static void do_nothing(pro_task *task) {
    (void)task;
}

BARE_TEST(embed, whatever_the_host_does_between_runs_wakes_it) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    line peer = open_line(loop);
    char byte;
    probe *op;
    CHECK_WAKES(loop, op = start(loop, pro_read(peer.near, &byte, 1)); say(peer, 'x'));
    WATCH_UNTIL(loop, op->finals == 1);
    restart(op, pro_read(peer.near, &byte, 1));
    CHECK_WAKES(loop, pro_cancel(&op->op));
    WATCH_UNTIL(loop, op->finals == 2);

    restart(op, pro_ready(peer.near, PRO_READABLE));
    CHECK_WAKES(loop, CHECK_OK(pro_set_interest(&op->op, PRO_WRITABLE)));
    WATCH_UNTIL(loop, op->finals == 3);

    restart(op, pro_recv_each(peer.near));
    pro_pause(&op->op);
    say(peer, 'y');
    CHECK_WAKES(loop, pro_resume(&op->op));
    WATCH_UNTIL(loop, op->results == 1);
    CHECK_WAKES(loop, pro_handle_close(peer.near));
    WATCH_UNTIL(loop, op->finals == 4);

    pro_task task = {.run = do_nothing};
    CHECK_WAKES(loop, pro_defer(loop, &task));
    unsigned posts = 0;
    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK_WAKES(loop, CHECK_OK(pro_post(inbox, count_post, &posts)));
    CHECK_EQ(pro_loop_timeout(loop), 0);
    WATCH_UNTIL(loop, posts == 1);
    pro_inbox_release(inbox);
}

BARE_TEST(embed, a_new_timer_wakes_the_host_and_sets_its_timeout) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    probe *sleeping;
    CHECK_WAKES(loop, sleeping = start(loop, pro_sleep(AN_HOUR)));
    fall_quiet(loop);
    CHECK(pro_loop_timeout(loop) > AN_HOUR / 2 && pro_loop_timeout(loop) <= AN_HOUR);
    CHECK_GE(pro_loop_timeout_ms(loop), 1800 * 1000);
    CHECK(pro_loop_has_work(loop));

    pro_time due = 0;
    CHECK_WAKES(loop, pro_set_deadline(&sleeping->op, due = pro_now() + 5 * PRO_MILLISECOND));
    uint64_t turns = pro_loop_get_stats(loop).turns;
    HOST_UNTIL(loop, sleeping->finals);
    CHECK_ERROR(sleeping->result, PRO_ETIMEDOUT);
    CHECK_GE(pro_now(), due);
    CHECK_LE(pro_loop_get_stats(loop).turns - turns, 8);
    CHECK(!pro_loop_has_work(loop));

    start(loop, pro_sleep(AN_HOUR * 24 * 365));
    fall_quiet(loop);
    CHECK_EQ(pro_loop_timeout_ms(loop), INT32_MAX);
}

BARE_TEST(embed, a_new_idle_timeout_wakes_the_host) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    line peer = open_line(loop);
    probe *receiving = start(loop, pro_recv(peer.near));
    CHECK_WAKES(loop, CHECK_OK(pro_handle_set_idle_timeout(peer.near, PRO_MILLISECOND)));
    HOST_UNTIL(loop, receiving->finals);
    CHECK_ERROR(receiving->result, PRO_ETIMEDOUT);
}

BARE_TEST(embed, a_buffer_released_between_runs_wakes_a_starved_receive) {
    pro_loop *loop = embedded_loop((pro_loop_options){.buffer_size = 64, .buffer_pool_bytes = 128});
    pro_buffer *held[] = {pro_buffer_take(loop), pro_buffer_take(loop)};
    line peer = open_line(loop);
    say(peer, 'x');
    probe *receiving = start(loop, pro_recv(peer.near));
    watches_of(loop); /* which may already submit it, and leave nothing to wake for */
    WATCH_UNTIL(loop, pro_loop_get_stats(loop).receivers_starved);
    CHECK_WAKES(loop, pro_buffer_release(held[0]));
    WATCH_UNTIL(loop, receiving->finals);
    CHECK_BYTES(receiving->result, 1);
    pro_result_release(&receiving->result);
    pro_buffer_release(held[1]);
}

enum {
    POSTS = 2000
};

typedef struct poster {
    pro_inbox *inbox;
    atomic_uint delivered;
} poster;

static void acknowledge(pro_loop *loop, void *arg) {
    (void)loop;
    atomic_fetch_add(&((poster *)arg)->delivered, 1);
}

/* Each post follows the last one's delivery at once, and so races the host's falling asleep. */
static void *post_one_by_one(void *arg) {
    poster *self = arg;
    for (unsigned sent = 0; sent < POSTS; sent++) {
        CHECK_OK(pro_post(self->inbox, acknowledge, self));
        for (int spins = 0; atomic_load(&self->delivered) == sent; spins++)
            if (spins > 2000)
                usleep(1);
    }
    return NULL;
}

BARE_TEST(embed, every_post_from_another_thread_wakes_the_host) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    poster other = {.inbox = pro_loop_inbox(loop)};
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, post_one_by_one, &other), 0);
    WATCH_UNTIL(loop, atomic_load(&other.delivered) == POSTS);
    CHECK_EQ(pthread_join(thread, NULL), 0);
    pro_inbox_release(other.inbox);
    fall_quiet(loop);
}

static pro_result answer(pro_job *job, void *arg) {
    (void)job;
    (void)arg;
    return pro_result_of_number(42);
}

static pro_result use_everything(void *arg) {
    const test_pair *pair = arg;
    for (int round = 0; round < 50; round++) {
        char byte;
        CHECK_BYTES(pro_await(pro_write(pair->far, "x", 1)), 1);
        CHECK_BYTES(pro_await(pro_read(pair->near, &byte, 1)), 1);
    }
    pro_result file =
        pro_await(pro_open(test_path("file"), PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_OK(file);
    CHECK_BYTES(pro_await(pro_write(file.handle, "text", 4)), 4);
    CHECK_OK(pro_await(pro_close(file.handle)));
    pro_result_release(&file);
    return pro_await(pro_work(answer, NULL));
}

BARE_TEST(embed, sockets_files_workers_and_fibers_need_only_the_descriptor) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    test_pair pair = tcp_pair(loop);
    probe *fiber = start(loop, pro_fiber_run(use_everything, &pair, NULL));
    WATCH_UNTIL(loop, fiber->finals);
    CHECK_EQ(fiber->result.number, 42);
    fall_quiet(loop);
}

static pro_result keep_yielding(void *count) {
    while (!pro_yield())
        ++*(unsigned *)count;
    return (pro_result){0};
}

BARE_TEST(embed, a_busy_loop_returns_to_its_host_and_stays_readable) {
    pro_loop *loop = embedded_loop((pro_loop_options){.turn_budget = 10});
    unsigned *yields = test_alloc(sizeof *yields);
    start(loop, pro_fiber_run(keep_yielding, yields, NULL));
    for (unsigned runs = 1; runs <= 20; runs++) {
        host_step(loop, -1);
        CHECK(*yields >= runs && *yields <= runs * 4 * 11);
        CHECK_EQ(pro_loop_timeout(loop), 0);
    }
}

BARE_TEST(embed, only_the_poll_backend_lacks_a_single_descriptor) {
    pro_loop *loop = embedded_loop((pro_loop_options){0});
    bool is_poll = strcmp(pro_loop_describe(loop).backend, "poll") == 0;
    pro_fd fd;
    CHECK_ERROR(pro_loop_fd(loop, &fd), is_poll ? PRO_ENOTSUP : 0);
    start(loop, pro_recv(open_line(loop).near));
    watch_set set = fall_quiet(loop);
    CHECK_EQ(set.count, is_poll ? 2 : 1);
    CHECK_EQ(fd, is_poll ? -1 : set.entries[0].fd);
    size_t count;
    CHECK_OK(pro_loop_watches(loop, NULL, 0, &count));
    CHECK_EQ(count, set.count);
}

static void check_refused_in_child(void *loop) {
    pro_fd fd;
    CHECK_ERROR(pro_loop_fd(loop, &fd), PRO_EFORKED);
    CHECK_ERROR(pro_loop_run_ready(loop), PRO_EFORKED);
}

static void destroy_from_inside(pro_loop *loop, void *arg) {
    (void)arg;
    CHECK_ERROR(pro_loop_run_ready(loop), PRO_ENESTED);
    CHECK_OK(pro_loop_destroy(loop));
}

TEST(embed, misuse_is_refused) {
    pro_fd fd;
    CHECK_ERROR(pro_loop_fd(loop, &fd), PRO_EINVAL);
    CHECK_EQ(fd, -1);
    CHECK_ERROR(pro_loop_run_ready(loop), PRO_EINVAL);
    CHECK_ERROR(pro_loop_run_ready(NULL), PRO_EINVAL);

    pro_loop *guest = embedded_loop((pro_loop_options){0});
    size_t count;
    CHECK_ERROR(pro_loop_fd(guest, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_loop_watches(guest, NULL, 1, &count), PRO_EINVAL);
    in_child(check_refused_in_child, guest);
    pro_inbox *inbox = pro_loop_inbox(guest);
    CHECK_OK(pro_post(inbox, destroy_from_inside, NULL));
    pro_inbox_release(inbox);
    host_step(guest, -1);
    CHECK_ERROR(pro_loop_run_ready(guest), PRO_ECLOSED);
    CHECK_ERROR(pro_loop_fd(guest, &fd), PRO_ECLOSED);
    CHECK_EQ(pro_loop_timeout(guest), PRO_FOREVER);
}
