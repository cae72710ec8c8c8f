/* One run: a loop with random options, random steps, and one of the ways to end. */
#include "world.h"

#include <stdlib.h>

enum {
    ROUNDS = 4,
    STEPS_PER_ROUND = 3000
};

world_state world;

/* A chain of handlers that never ends, and must not keep anything else from its turn. */
static struct {
    pro_op op;
    bool on;
    unsigned laps;
} spinner;

static void spin(pro_op *op, pro_result result, void *arg) {
    (void)result;
    spinner.laps++;
    if (spinner.on && !world.destroying)
        CHECK_OK(pro_submit(world.loop, op, pro_background(pro_nop()), spin, arg));
}

void turn(pro_time timeout) {
    spinner.laps = 0;
    CHECK_OK(pro_loop_run_once(world.loop, timeout));
    if (spinner.on && !world.info.io_share && !world.destroying)
        RULE(9, NULL, spinner.laps >= 1 && spinner.laps <= world.info.turn_budget + 1);
}

/* Most are tiny, so that the ring overflows, the pool runs dry and turns are cut short. */
static pro_loop_options any_options(void) {
    pro_loop_options options = {.buffer_size = (size_t)64 << below(7)};
    options.buffer_pool_bytes = options.buffer_size * (2 + below(one_in(2) ? 8 : 200));
    options.buffers_per_handle = one_in(2) ? 0 : 1 + below(2);
    if (options.buffer_pool_bytes > 16 * options.buffer_size)
        options.buffers_per_handle *= 1 + below(8);
    options.ring_entries = 1U << below(8);
    options.completion_entries = options.ring_entries << below(3);
    options.turn_budget = 1U << below(7);
    options.io_share = one_in(8) ? (uint8_t)(1 + below(99)) : 0;
    options.file_threads = 1 + below(2);
    options.work_threads = 1 + below(2);
    return test_options(&options);
}

/* With no `buffer_size`, pools this small have buffers of 16 KiB. */
static void make_scarce(pro_loop_options *options) {
    options->buffer_size = 0;
    options->buffers_per_handle = 0;
    options->buffer_pool_bytes = (size_t)(one_in(2) ? 2 + below(6) : 16 + below(17)) * (16 << 10);
    if (one_in(2))
        options->allocator = NULL;
}

static void begin(uint64_t seed) {
    world.random = seed;
    pro_loop_options options = any_options();
    if (world.plan->scarce)
        make_scarce(&options);
    if (world.plan->configure)
        world.plan->configure(&options, seed);
    pro_reason why;
    if (pro_loop_create(&world.loop, &options, &why))
        FAIL("%s", why.text);
    pro_loop_retain(world.loop);
    if (world.plan->tamper)
        world.plan->tamper(world.loop, seed);
    world.info = pro_loop_describe(world.loop);
    world.inbox = pro_loop_inbox(world.loop);
    world.destroying = false;
    world.link_count = FIRST_CONNECTION + 1 + below(LINKS_MAX - FIRST_CONNECTION);
    world.pending_limit = (size_t)8 << below(5);
    shuffle_kinds();
    shuffle_steps();
    write_the_file();
    for (size_t i = 0; i < world.link_count; i++)
        replace_link(i, true);
    world.ran_out_of_descriptors = false;
    if (world.plan->scarce)
        stall_peers();
    spinner.on = options.turn_budget <= 4 && one_in(4);
    spin(&spinner.op, (pro_result){0}, NULL);
}

static void take_steps(unsigned count) {
    uint32_t steps_per_turn = 2U << below(5);
    while (count--) {
        step();
        if (world.plan->scarce && one_in(200))
            (one_in(2) ? use_up_descriptors : return_descriptors)();
        if (one_in(steps_per_turn))
            turn(0);
    }
    pro_loop_stats stats = pro_loop_get_stats(world.loop);
    uint64_t charged = stats.buffer_bytes_lent + stats.buffer_bytes_idle;
    RULE(8, NULL, charged <= world.info.buffer_pool_bytes);
    if (!world.plan->scarce)
        RULE(8, NULL, charged == stats.buffers_allocated * world.info.buffer_size);
}

static void drop_all(void) {
    release_buffers();
    return_descriptors();
    drop_stalled_peers();
    for (size_t i = 0; i < world.link_count; i++)
        drop_link(i);
}

static void end_in_order(void) {
    checkpoint();
    world.calm = true;
    for (size_t i = 0; i < world.pending_count; i++)
        if (!world.pending[i]->background)
            cancel_action(world.pending[i]);
    CHECK_OK(pro_loop_run(world.loop));
    for (size_t i = 0; i < world.pending_count; i++) {
        RULE(12, world.pending[i], world.pending[i]->background);
        cancel_action(world.pending[i]);
    }
    spinner.on = false;
    await_all();
    drop_all();
    CHECK_OK(pro_loop_run(world.loop));
    pro_loop_stats stats = pro_loop_get_stats(world.loop);
    RULE(1, NULL, stats.ops_in_flight == 0 && stats.timers_armed == 0);
    RULE(6, NULL, stats.handles_open == 0);
    RULE(8, NULL, stats.buffers_lent == 0 && stats.receivers_starved == 0);
    world.calm = false;
}

static void destroy(void) {
    world.destroying = true;
    for (size_t i = 0; i < world.link_count; i++)
        for (size_t side = 0; world.links[i] && side < 2; side++)
            note_closed(&world.links[i]->ends[side]);
    CHECK_OK(pro_loop_destroy(world.loop));
}

static void destroy_from_handler(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result, (void)arg;
    world.calling = true;
    destroy();
    world.calling = false;
}

static void end(void) {
    uint32_t way = below(3);
    if (way == 0)
        end_in_order();
    if (way == 1) {
        static pro_op last;
        CHECK_OK(pro_submit(world.loop, &last, pro_nop(), destroy_from_handler, NULL));
        while (!world.destroying)
            turn(0);
    } else {
        destroy();
    }
    RULE(6, NULL, pro_loop_state_of(world.loop) == PRO_LOOP_CLOSED);
    RULE(1, world.pending[0], world.pending_count == 0);
    RULE(12, NULL, world.posts_run == world.posts_accepted);
    drop_all();
    pro_inbox_release(world.inbox);
    pro_loop_release(world.loop);
    free(world.spare_op);
    world.spare_op = NULL;
}

void run_once(uint64_t seed) {
    begin(seed);
    for (unsigned round = 1; round <= ROUNDS; round++) {
        take_steps(below(2 * STEPS_PER_ROUND));
        if (round < ROUNDS)
            checkpoint();
    }
    end();
}
