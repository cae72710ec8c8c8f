/* Calls that are stuck on one device do not hold up another. A failure here is a hang. */
#include "support/held_disk.h"

#include <stdio.h>

enum {
    THREADS = 4,
    CALLS = 10 * THREADS
};

typedef struct scene {
    pro_loop *loop;
    held_device *bad;
    held_device *good;
    pro_handle *bad_file;
    pro_handle *good_file;
    probe *stuck[CALLS];
} scene;

static scene set_up(void) {
    scene self = {.loop = loop_with_held_disk(&(pro_loop_options){.file_threads = THREADS})};
    self.bad = add_device(self.loop, "bad");
    self.good = add_device(self.loop, "good");
    self.bad_file = file_on(self.loop, self.bad, "file", 1);
    self.good_file = file_on(self.loop, self.good, "file", 1);
    self.bad->frozen = true;
    return self;
}

static pro_request read_from(pro_handle *file) {
    return pro_read_at(file, test_alloc(1), 1, 0);
}

static pro_request stat_on(const held_device *device, const char *name) {
    return pro_stat(path_on(device, name), test_alloc(sizeof(pro_file_info)));
}

static void get_reads_stuck(scene *self) {
    for (size_t i = 0; i < CALLS; i++)
        self->stuck[i] = start(self->loop, read_from(self->bad_file));
    WAIT_UNTIL(self->bad->held == THREADS);
}

static void use_good_device(const scene *self) {
    CHECK_BYTES(pro_block_on(self->loop, read_from(self->good_file)), 1);
    CHECK_OK(pro_block_on(self->loop, stat_on(self->good, "file")));
    CHECK_OK(
        pro_block_on(self->loop, pro_replace_file(NULL, path_on(self->good, "new"), "x", 1, 0600)));
    CHECK_GIVES(self->loop, stat_on(self->good, "missing/file"), PRO_ENOENT);
}

static void thaw(const scene *self) {
    self->bad->frozen = false;
    CHECK_OK(pro_loop_run(self->loop));
}

static void thaw_and_expect_success(const scene *self) {
    thaw(self);
    for (size_t i = 0; i < CALLS; i++)
        CHECK_OK(self->stuck[i]->result);
}

BARE_TEST(devices, stuck_reads_hold_only_their_own_threads) {
    scene self = set_up();
    get_reads_stuck(&self);
    use_good_device(&self);
    probe *late = start(self.loop, read_from(self.bad_file));
    use_good_device(&self);
    CHECK_EQ(self.bad->held, THREADS);
    thaw_and_expect_success(&self);
    CHECK_BYTES(late->result, 1);
    use_good_device(&self);
}

BARE_TEST(devices, so_do_calls_on_paths) {
    scene self = set_up();
    for (size_t i = 0; i < CALLS; i++) {
        char name[16];
        snprintf(name, sizeof name, "folder %u", (unsigned)i);
        self.stuck[i] = start(self.loop, pro_make_directory(NULL, path_on(self.bad, name), 0700));
    }
    use_good_device(&self);
    CHECK_LE(self.bad->held, THREADS + 1); /* and one probe */
    thaw_and_expect_success(&self);
}

BARE_TEST(devices, several_bad_ones_each_get_their_own) {
    scene self = set_up();
    held_device *worse = add_device(self.loop, "worse");
    pro_handle *worse_file = file_on(self.loop, worse, "file", 1);
    worse->frozen = true;
    for (size_t i = 0; i < CALLS; i++)
        self.stuck[i] = start(self.loop, read_from(i % 2 ? worse_file : self.bad_file));
    use_good_device(&self);
    CHECK_LE(self.bad->held + worse->held, 2 * THREADS);
    worse->frozen = false;
    for (size_t i = 1; i < CALLS; i += 2)
        CHECK_BYTES(finish(self.stuck[i]), 1);
    thaw_and_expect_success(&self);
}

BARE_TEST(devices, calls_without_a_thread_can_still_be_cancelled) {
    scene self = set_up();
    get_reads_stuck(&self);
    use_good_device(&self);
    probe *probing = start(self.loop, stat_on(self.bad, "file"));
    POLL_UNTIL(self.loop, self.bad->held == THREADS + 1);
    CHECK_GIVES(self.loop, pro_timeout(stat_on(self.bad, "file"), MS), PRO_ETIMEDOUT);
    pro_cancel(&probing->op);
    for (size_t i = THREADS; i < CALLS; i++) {
        pro_cancel(&self.stuck[i]->op);
        CHECK_ERROR(finish(self.stuck[i]), PRO_ECANCELED);
    }
    thaw(&self);
    CHECK_ERROR(probing->result, PRO_ECANCELED);
}

BARE_TEST(devices, a_loop_that_waits_for_a_stuck_one_sleeps) {
    scene self = set_up();
    get_reads_stuck(&self);
    use_good_device(&self);
    CHECK_QUIET(self.loop);
    thaw_and_expect_success(&self);
}

BARE_TEST(devices, without_memory_for_more_threads_calls_wait_their_turn) {
    scene self = set_up();
    get_reads_stuck(&self);
    probe *by_handle = start(self.loop, read_from(self.good_file));
    probe *by_path = start(self.loop, stat_on(self.good, "file"));
    memory_fail_after(0);
    uint64_t before = memory_allocations();
    POLL_UNTIL(self.loop, memory_allocations() > before);
    CHECK(memory_restore());
    thaw_and_expect_success(&self);
    CHECK_BYTES(by_handle->result, 1);
    CHECK_OK(by_path->result);
}
