/* Writes with flags, on a disk that follows a script. A reactor makes all their calls through its
 * `perform`, where each is logged and may be changed. */
#include "core/loop.h"
#include "faults.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum {
    CALLS_MAX = 16
};

/* Writes and syncs are numbered from 0. */
static struct {
    backend_methods real;
    atomic_uint calls;
    /* 'w' for a write, 'd' for a durable one, 'u' for an uncached one and 's' for a sync. */
    char log[CALLS_MAX + 1];
    int errors[CALLS_MAX];
    bool writes_one_byte;
    unsigned lacking; /* pro_write_flags */
    bool holds_first;
    pthread_t threads[CALLS_MAX];
    sem_t entered;
    sem_t released;
} disk;

static char letter_for(const os_call *call) {
    unsigned flags = os_call_write_flags(call);
    if (call->code == CALL_SYNC)
        return 's';
    if (flags & PRO_WRITE_UNCACHED)
        return 'u';
    return flags & PRO_WRITE_DURABLE ? 'd' : 'w';
}

static int64_t follow_script(backend *self, const os_call *call) {
    if (call->code != CALL_SYNC && !os_call_writes(call))
        return disk.real.perform(self, call);
    unsigned number = disk.calls++;
    CHECK(number < CALLS_MAX);
    disk.log[number] = letter_for(call);
    disk.threads[number] = pthread_self();
    if (!number && disk.holds_first)
        CHECK(sem_post(&disk.entered) == 0 && sem_wait(&disk.released) == 0);
    if (os_call_write_flags(call) & disk.lacking)
        return -EOPNOTSUPP;
    if (disk.errors[number] || call->code == CALL_SYNC)
        return -disk.errors[number];
    os_call plain = *call;
    plain.value = 0;
    if (disk.writes_one_byte) {
        plain.data =
            call->code == CALL_WRITE ? call->data : ((os_message *)call->data)->pieces->data;
        plain.code = CALL_WRITE;
        plain.size = 1;
    }
    return disk.real.perform(self, &plain);
}

static pro_handle *scripted_file(void) {
    pro_loop *loop = test_loop(&(pro_loop_options){.backend = "poll"});
    disk.real = loop->backend->methods;
    loop->backend->methods.perform = follow_script;
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    return open_handle(loop, pro_open(test_path("file"), flags, 0600));
}

static pro_result run(pro_request request) {
    return pro_block_on(pro_handle_loop(request.handle), request);
}

static pro_request write_abc(pro_handle *file, unsigned flags) {
    return pro_write_with(pro_write(file, "abc", 3), flags);
}

static void expect_contents(pro_handle *file, const char *text) {
    char found[32] = "";
    run(pro_read_at(file, found, sizeof found - 1, 0));
    CHECK_TEXT(found, text);
}

BARE_TEST(write_flags, a_sync_comes_after_the_last_part_of_a_short_write) {
    pro_handle *file = scripted_file();
    disk.writes_one_byte = true;
    char text[] = "def";
    pro_iovec pieces[] = {{text, 1}, {text + 1, 2}};
    CHECK_BYTES(run(write_abc(file, PRO_WRITE_SYNC)), 3);
    CHECK_BYTES(run(pro_write_with(pro_writev(file, pieces, 2), PRO_WRITE_SYNC)), 3);
    CHECK_BYTES(run(write_abc(file, PRO_WRITE_DURABLE)), 3);
    CHECK_BYTES(run(pro_write_with(pro_write(file, NULL, 0), PRO_WRITE_SYNC)), 0);
    CHECK_TEXT(disk.log, "wwwswwwsddds");
    expect_contents(file, "abcdefabc");
}

BARE_TEST(write_flags, a_failed_sync_keeps_the_count_and_is_remembered) {
    pro_handle *file = scripted_file();
    disk.errors[1] = EINTR;
    disk.errors[2] = EIO;
    pro_result failed = run(write_abc(file, PRO_WRITE_SYNC));
    CHECK(failed.error == PRO_EIO && failed.bytes == 3);
    CHECK_ERROR(run(pro_sync_data(file)), PRO_EUNSYNCED);
    CHECK_ERROR(run(write_abc(file, PRO_WRITE_SYNC)), PRO_EUNSYNCED);
    CHECK_ERROR(run(write_abc(file, PRO_WRITE_DURABLE)), PRO_EUNSYNCED);
    CHECK_BYTES(run(pro_write(file, "d", 1)), 1);
    CHECK_TEXT(disk.log, "wssw");
    expect_contents(file, "abcd");
}

BARE_TEST(write_flags, a_full_disk_ends_syncs_but_not_durable_writes) {
    pro_handle *file = scripted_file();
    disk.writes_one_byte = true;
    disk.errors[1] = ENOSPC;
    pro_result failed = run(write_abc(file, PRO_WRITE_SYNC));
    CHECK(failed.error == PRO_ENOSPC && failed.bytes == 1);
    CHECK_ERROR(run(pro_sync(file)), PRO_EUNSYNCED);
    CHECK_BYTES(run(write_abc(file, PRO_WRITE_DURABLE)), 3);
    CHECK_TEXT(disk.log, "wwddd");
}

BARE_TEST(write_flags, a_refusal_to_wait_is_not_remembered) {
    pro_handle *file = scripted_file();
    unsigned flags = PRO_WRITE_DURABLE | PRO_WRITE_NO_WAIT;
    disk.errors[0] = EAGAIN;
    disk.errors[1] = EOPNOTSUPP;
    disk.errors[2] = EINVAL;
    CHECK_ERROR(run(write_abc(file, flags)), PRO_EAGAIN);
    CHECK_ERROR(run(write_abc(file, flags)), PRO_ENOTSUP);
    CHECK_ERROR(run(write_abc(file, flags)), PRO_ENOTSUP);
    CHECK_BYTES(run(write_abc(file, PRO_WRITE_DURABLE)), 3);
    CHECK_OK(run(pro_sync(file)));
    CHECK_TEXT(disk.log, "dddds");
}

BARE_TEST(write_flags, a_system_without_flags_is_asked_once_and_syncs_instead) {
    pro_handle *file = scripted_file();
    disk.lacking = PRO_WRITE_DURABLE | PRO_WRITE_UNCACHED;
    CHECK_BYTES(run(write_abc(file, disk.lacking)), 3);
    CHECK_BYTES(run(write_abc(file, disk.lacking)), 3);
    CHECK_TEXT(disk.log, "udwsws");
    expect_contents(file, "abcabc");
}

/* The second call succeeds at once. The first, which was under way, then reports a failure. */
static pro_result outlast_a_failure(pro_request failing, pro_request succeeding) {
    pro_loop *loop = pro_handle_loop(failing.handle);
    CHECK(sem_init(&disk.entered, 0, 0) == 0 && sem_init(&disk.released, 0, 0) == 0);
    disk.holds_first = true;
    disk.errors[0] = EIO;
    probe *first = start(loop, failing);
    CHECK_EQ(sem_wait(&disk.entered), 0);
    probe *second = start(loop, succeeding);
    while (disk.calls < 2)
        turns_during(loop, PRO_MILLISECOND);
    turns_during(loop, 10 * PRO_MILLISECOND);
    CHECK_EQ(second->finals, 0);
    CHECK_EQ(sem_post(&disk.released), 0);
    CHECK_ERROR(finish(first), PRO_EIO);
    return finish(second);
}

BARE_TEST(write_flags, a_sync_fails_with_a_durable_write_that_overlaps_it) {
    pro_handle *file = scripted_file();
    CHECK_ERROR(outlast_a_failure(write_abc(file, PRO_WRITE_DURABLE), pro_sync(file)),
                PRO_EUNSYNCED);
}

BARE_TEST(write_flags, a_durable_write_fails_with_a_sync_that_began_before_it) {
    pro_handle *file = scripted_file();
    pro_request write = pro_write_with(pro_write_at(file, "abc", 3, 0), PRO_WRITE_DURABLE);
    pro_result failed = outlast_a_failure(pro_sync(file), write);
    CHECK(failed.error == PRO_EIO && failed.bytes == 0);
}

BARE_TEST(write_flags, an_empty_write_that_syncs_fails_with_a_sync_that_overlaps_it) {
    pro_handle *file = scripted_file();
    pro_request write = pro_write_with(pro_write(file, NULL, 0), PRO_WRITE_SYNC);
    CHECK_ERROR(outlast_a_failure(pro_sync(file), write), PRO_EUNSYNCED);
}

BARE_TEST(write_flags, zeros_report_how_far_they_got) {
    pro_handle *file = scripted_file();
    disk.writes_one_byte = true;
    disk.errors[2] = ENOSPC;
    pro_result failed = run(pro_write_zeros(file, 0, 5));
    CHECK(failed.error == PRO_ENOSPC && failed.bytes == 2);
    CHECK_OK(run(pro_sync(file)));
}

static bool blocks_this_thread(pro_request write) {
    CHECK_BYTES(run(write), 3);
    return pthread_equal(disk.threads[disk.calls - 1], pthread_self());
}

BARE_TEST(write_flags, a_worker_makes_the_call_if_anything_else_may_need_the_loop) {
    pro_handle *file = scripted_file();
    pro_loop *loop = pro_handle_loop(file);
    CHECK(!blocks_this_thread(pro_timeout(write_abc(file, PRO_WRITE_DURABLE), 600 * PRO_SECOND)));

    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK(!blocks_this_thread(write_abc(file, PRO_WRITE_DURABLE)));
    pro_inbox_release(inbox);

    probe *other = start(loop, pro_never());
    CHECK(!blocks_this_thread(write_abc(file, PRO_WRITE_DURABLE)));
    pro_cancel(&other->op);
    CHECK_ERROR(finish(other), PRO_ECANCELED);

    CHECK_BYTES(finish(start(loop, write_abc(file, PRO_WRITE_DURABLE))), 3);
    CHECK(!pthread_equal(disk.threads[disk.calls - 1], pthread_self()));
}

/* On a loop of its own, since a worker holds the inbox for a moment after it has reported. */
static pro_handle *scripted_file_on_idle_loop(void) {
    pro_parcel parcel;
    CHECK_OK(pro_handle_pack(scripted_file(), &parcel));
    pro_loop *loop = test_loop(&(pro_loop_options){.backend = "poll"});
    loop->backend->methods.perform = follow_script;
    pro_handle *file;
    CHECK_OK(pro_handle_unpack(loop, &parcel, &file));
    return keep(file);
}

BARE_TEST(write_flags, a_blocking_caller_on_an_idle_loop_needs_no_worker) {
    pro_handle *file = scripted_file_on_idle_loop();
    CHECK(blocks_this_thread(write_abc(file, PRO_WRITE_DURABLE)));
    CHECK(blocks_this_thread(write_abc(file, PRO_WRITE_SYNC)));
    CHECK(blocks_this_thread(write_abc(file, 0)));
    CHECK_TEXT(disk.log, "dwsw");
    CHECK(!blocks_this_thread(pro_write_at(file, "abc", 3, 0)));
}

static pro_result await_write(void *file) {
    return pro_await(write_abc(file, PRO_WRITE_DURABLE));
}

static pro_result await_writer(void *file) {
    return pro_await(pro_all((pro_request[]){pro_fiber_run(await_write, file, NULL)}, NULL, 1));
}

static pro_result await_writer_or_more(void *file) {
    pro_request both[] = {pro_fiber_run(await_write, file, NULL), pro_never()};
    return pro_await(pro_race(both, NULL, 2));
}

static pro_result await_writer_or_event(void *file) {
    pro_event *event;
    CHECK_OK(pro_event_create(pro_fiber_loop(), &event));
    pro_request both[] = {pro_fiber_run(await_write, file, NULL), pro_event_wait(event)};
    pro_result result = pro_await(pro_race(both, NULL, 2));
    pro_event_destroy(event);
    return result;
}

static pro_result write_and_go_on(void *file) {
    return pro_await(
        pro_future_consume(pro_async(pro_fiber_loop(), write_abc(file, PRO_WRITE_DURABLE))));
}

static bool fiber_blocks_this_thread(pro_fiber_fn *function) {
    pro_handle *file = scripted_file_on_idle_loop();
    CHECK_BYTES(pro_block_on(pro_handle_loop(file), pro_fiber_run(function, file, NULL)), 3);
    return pthread_equal(disk.threads[disk.calls - 1], pthread_self());
}

BARE_TEST(write_flags, a_fiber_that_all_others_wait_for_needs_no_worker) {
    CHECK(fiber_blocks_this_thread(await_writer));
}

BARE_TEST(write_flags, a_fiber_beside_a_wait_for_an_event_needs_no_worker) {
    CHECK(fiber_blocks_this_thread(await_writer_or_event));
}

BARE_TEST(write_flags, a_fiber_beside_another_op_uses_a_worker) {
    CHECK(!fiber_blocks_this_thread(await_writer_or_more));
}

BARE_TEST(write_flags, a_fiber_that_goes_on_after_submitting_uses_a_worker) {
    CHECK(!fiber_blocks_this_thread(write_and_go_on));
}

BARE_TEST(write_flags, a_fiber_outside_pro_block_on_uses_a_worker) {
    pro_handle *file = scripted_file_on_idle_loop();
    CHECK_BYTES(finish(start(pro_handle_loop(file), pro_fiber_run(await_write, file, NULL))), 3);
    CHECK(!pthread_equal(disk.threads[disk.calls - 1], pthread_self()));
}
