/* How queues divide a device among them. */
#include "queues.h"
#include "support/held_disk.h"

static pro_loop *loop_with_window(uint32_t window) {
    return loop_with_held_disk(&(pro_loop_options){.disk_window = window});
}

static void start_reads(pro_loop *loop, pro_queue queue, pro_handle *file, int count, size_t size) {
    while (count--)
        start_in(loop, queue, pro_read_at(file, test_alloc(size), size, 0));
}

static void use_once(pro_loop *loop, pro_queue queue, pro_handle *file) {
    CHECK_BYTES(run_in(loop, queue, pro_read_at(file, test_alloc(1), 1, 0)), 1);
}

static void thaw(pro_loop *loop, held_device *device) {
    device->frozen = false;
    CHECK_OK(pro_loop_run(loop));
}

BARE_TEST(sharing, a_queue_that_is_alone_on_its_device_has_no_window) {
    pro_loop *loop = loop_with_window(64 * KIB);
    held_device *device = add_device(loop, "disk");
    pro_handle *file = file_on(loop, device, "file", MIB);
    pro_handle *elsewhere = file_on(loop, add_device(loop, "other"), "file", MIB);
    pro_queue queue = queue_with(loop, (pro_queue_options){.shares = 1});
    use_once(loop, PRO_QUEUE_DEFAULT, elsewhere);
    device->frozen = true;
    start_reads(loop, queue, file, 4, MIB);
    WAIT_UNTIL(device->held == 4);
    CHECK_EQ(device->bytes, 4 * MIB);
    thaw(loop, device);
}

BARE_TEST(sharing, queues_get_the_window_in_proportion_to_their_shares) {
    pro_loop *loop = loop_with_window(MIB);
    held_device *device = add_device(loop, "disk");
    pro_handle *file = file_on(loop, device, "file", MIB);
    pro_queue large = queue_with(loop, (pro_queue_options){.shares = 300});
    pro_queue small = queue_with(loop, (pro_queue_options){.shares = 100});
    device->frozen = true;
    start_reads(loop, small, file, 1, 64 * KIB);
    start_reads(loop, large, file, 20, 64 * KIB);
    start_reads(loop, small, file, 19, 64 * KIB);
    CHECK_QUIET(loop);
    CHECK_EQ(STAT(large, in_flight), 12);
    CHECK_EQ(STAT(small, in_flight), 4);
    CHECK_EQ(STAT(small, waiting), 16);
    WAIT_UNTIL(device->bytes == MIB);
    thaw(loop, device);
    CHECK_EQ(STAT(large, bytes), 20 * (64 * KIB));
    CHECK_EQ(STAT(small, bytes), 20 * (64 * KIB));
}

/* The foreground queue has a read waiting throughout, which makes it a user of the device. */
static void check_background_is_divided(bool as_copy) {
    pro_loop *loop = loop_with_window(MIB);
    held_device *device = add_device(loop, "disk");
    pro_handle *file = file_on(loop, device, "file", 2 * MIB);
    pro_handle *target = file_on(loop, device, "target", 0);
    pro_queue front = queue_with(loop, (pro_queue_options){.shares = 700, .bytes_per_second = 1});
    pro_queue back = queue_with(loop, (pro_queue_options){.shares = 100});
    start_reads(loop, front, file, 2, 4 * KIB);
    pro_request request = as_copy ? pro_copy_range(file, 0, target, 0, 2 * MIB)
                                  : pro_write_at(target, test_pattern(2 * MIB), 2 * MIB, 0);
    CHECK_BYTES(run_in(loop, back, request), 2 * MIB);
    CHECK_EQ(device->largest, as_copy ? 64 * KIB : 128 * KIB);
}

BARE_TEST(sharing, a_large_write_is_cut_to_the_queues_share) {
    check_background_is_divided(false);
}

BARE_TEST(sharing, a_copy_is_cut_to_half_of_that_since_it_reads_too) {
    check_background_is_divided(true);
}

BARE_TEST(sharing, a_backlog_does_not_hold_up_another_queue) {
    pro_loop *loop = loop_with_window(128 * KIB);
    held_device *device = add_device(loop, "disk");
    pro_handle *file = file_on(loop, device, "file", MIB);
    pro_queue back = queue_with(loop, (pro_queue_options){.shares = 1});
    device->frozen = true;
    start_reads(loop, PRO_QUEUE_DEFAULT, file, 1, 4 * KIB);
    start_reads(loop, back, file, 100, 64 * KIB);
    start_reads(loop, PRO_QUEUE_DEFAULT, file, 3, 4 * KIB);
    CHECK_EQ(STAT(back, in_flight), 1);
    CHECK_EQ(STAT(PRO_QUEUE_DEFAULT, in_flight), 4);
    thaw(loop, device);
    CHECK_EQ(STAT(PRO_QUEUE_DEFAULT, waited), 0);
}

BARE_TEST(sharing, a_queues_backlog_on_one_device_leaves_its_others_alone) {
    pro_loop *loop = loop_with_window(128 * KIB);
    held_device *bad = add_device(loop, "bad");
    pro_handle *stuck = file_on(loop, bad, "file", MIB);
    pro_handle *healthy = file_on(loop, add_device(loop, "good"), "file", MIB);
    pro_queue queue = queue_with(loop, (pro_queue_options){0});
    bad->frozen = true;
    start_reads(loop, PRO_QUEUE_DEFAULT, stuck, 1, 4 * KIB);
    start_reads(loop, queue, stuck, 10, 64 * KIB);
    use_once(loop, queue, healthy);
    CHECK_EQ(STAT(queue, waiting), 9);
    thaw(loop, bad);
}

BARE_TEST(sharing, a_rate_serves_its_devices_in_the_order_of_their_transfers) {
    pro_loop *loop = loop_with_window(MIB);
    const char *names[] = {"first", "second", "third"};
    pro_handle *files[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = file_on(loop, add_device(loop, names[i]), "file", MIB);
    pro_queue queue = queue_with(loop, (pro_queue_options){.bytes_per_second = 1});
    CHECK_BYTES(run_in(loop, queue, pro_read_at(files[0], test_alloc(KIB), KIB, 0)), KIB);
    probe *reads[9];
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        reads[i] = start_in(loop, queue, pro_read_at(files[2 - i / 3], test_alloc(KIB), KIB, 0));
    /* Each change of the rate lets one read start, which then spends it for minutes. */
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        CHECK_OK(
            pro_queue_configure(loop, queue, &(pro_queue_options){.bytes_per_second = 2 + i % 2}));
        CHECK_BYTES(finish(reads[i]), KIB);
    }
}

BARE_TEST(sharing, random_cancels_leave_the_counters_and_the_window_whole) {
    pro_loop *loop = loop_with_window(256 * KIB);
    held_device *device = add_device(loop, "disk");
    pro_handle *file = file_on(loop, device, "file", MIB);
    pro_handle *target = file_on(loop, device, "target", 0);
    queue_with(loop, (pro_queue_options){.in_flight_limit = 2});
    queue_with(loop, (pro_queue_options){.shares = 10, .bytes_per_second = 200 * MIB});
    probe calls[12] = {0};
    size_t most = 200 * KIB;
    char *memory = test_alloc(COUNT_OF(calls) * most);
    for (int round = 0; round < 600; round++) {
        size_t i = test_random(COUNT_OF(calls));
        size_t size = 1 + test_random((uint32_t)most);
        pro_request request = i % 4 ? pro_read_at(file, memory + i * most, size, 0)
                                    : pro_copy_range(file, 0, target, 0, size);
        calls[i].loop = loop;
        CHECK(!calls[i].result.error || calls[i].result.error == PRO_ECANCELED);
        if (pro_in_flight(&calls[i].op))
            pro_cancel(&calls[i].op);
        else
            restart(&calls[i], pro_in_queue(request, test_random(3)));
        CHECK_OK(pro_loop_run_once(loop, round % 4 ? 0 : MS / 10));
    }
    CHECK_OK(pro_loop_run(loop));
    for (pro_queue queue = 0; queue < 3; queue++) {
        CHECK_EQ(STAT(queue, waiting) + STAT(queue, in_flight), 0);
        CHECK_BYTES(run_in(loop, queue, pro_read_at(file, memory, MIB, 0)), MIB);
    }
}
