/* Creating queues, and which one a request gets. */
#include "queues.h"

static PER_TEST pro_handle *file;
static PER_TEST pro_queue first;
static PER_TEST pro_queue second;

static void set_up(pro_loop *loop) {
    file = file_with(loop, "file", "text", 4);
    first = queue_with(loop, (pro_queue_options){.name = "first"});
    second = queue_with(loop, (pro_queue_options){0});
}

static pro_request read_a_byte(void) {
    return pro_read_at(file, test_alloc(1), 1, 0);
}

#define CHECK_STARTED(in_default, in_first, in_second)                                             \
    (CHECK_EQ(STAT(PRO_QUEUE_DEFAULT, started), in_default),                                       \
     CHECK_EQ(STAT(first, started), in_first), CHECK_EQ(STAT(second, started), in_second))

TEST(choosing, queues_have_names_and_a_limit) {
    CHECK_TEXT(STAT(PRO_QUEUE_DEFAULT, name), "");
    set_up(loop);
    CHECK_TEXT(STAT(PRO_QUEUE_DEFAULT, name), "default");
    CHECK_TEXT(STAT(first, name), "first");
    CHECK_TEXT(STAT(second, name), "queue 2");
    CHECK_TEXT(STAT(second + 1, name), "");
    CHECK_OK(pro_queue_configure(loop, first, NULL));
    CHECK_TEXT(STAT(first, name), "first");
    pro_queue queue =
        queue_with(loop, (pro_queue_options){.name = "a name of far more than thirty-one bytes"});
    CHECK_TEXT(STAT(queue, name), "a name of far more than thirty-");
    while (queue < PRO_QUEUES_MAX - 1)
        CHECK_OK(pro_queue_create(loop, NULL, &queue));
    CHECK_BYTES(run_in(loop, queue, read_a_byte()), 1);
    CHECK_ERROR(pro_queue_create(loop, NULL, &queue), PRO_EFULL);
}

TEST(choosing, bad_arguments_are_refused) {
    pro_queue queue;
    CHECK_ERROR(pro_queue_create(NULL, NULL, &queue), PRO_EINVAL);
    CHECK_ERROR(pro_queue_create(loop, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_queue_create(loop, &(pro_queue_options){.shares = 1000001}, &queue),
                PRO_EINVAL);
    CHECK_ERROR(pro_queue_configure(loop, 1, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_queue_enter(loop, 1), PRO_EINVAL);
    CHECK_ERROR(pro_queue_enter(NULL, 0), PRO_EINVAL);
    file = file_with(loop, "file", "text", 4);
    CHECK_ERROR(run_in(loop, 1, read_a_byte()), PRO_EINVAL);
    CHECK_ERROR(run_in(loop, UINT32_MAX, read_a_byte()), PRO_EINVAL);
    CHECK_BYTES(run_in(loop, PRO_QUEUE_DEFAULT, read_a_byte()), 1);
}

static void read_again(pro_op *op, pro_result result, void *loop) {
    CHECK_BYTES(result, 1);
    CHECK_OK(pro_submit(loop, op, read_a_byte(), NULL, NULL));
}

TEST(choosing, the_modifier_covers_a_request_but_not_its_handler) {
    set_up(loop);
    pro_op op = {0};
    CHECK_OK(pro_submit(loop, &op, pro_in_queue(read_a_byte(), first), read_again, loop));
    CHECK_OK(pro_loop_run(loop));
    CHECK_STARTED(1, 1, 0);
    CHECK_EQ(STAT(first, bytes), 1);
}

TEST(choosing, parts_inherit_it_unless_they_name_their_own) {
    set_up(loop);
    pro_request parts[] = {read_a_byte(), pro_in_queue(read_a_byte(), second), read_a_byte(),
                           pro_in_queue(read_a_byte(), PRO_QUEUE_DEFAULT)};
    CHECK_OK(run_in(loop, first, pro_sequence(parts, NULL, COUNT_OF(parts))));
    CHECK_STARTED(1, 2, 1);
    CHECK_OK(run_in(loop, first, pro_all(parts, NULL, COUNT_OF(parts))));
    CHECK_STARTED(2, 4, 2);
}

static pro_result read_twice(void *arg) {
    (void)arg;
    CHECK_BYTES(pro_await(read_a_byte()), 1);
    return pro_await(read_a_byte());
}

static pro_result enter_and_read(void *key) {
    pro_loop *loop = pro_fiber_loop();
    CHECK_OK(pro_context_set(loop, key, key, NULL));
    CHECK_OK(pro_queue_enter(loop, second));
    CHECK_OK(pro_context_set(loop, loop, loop, NULL));
    CHECK_OK(pro_await(pro_in_queue(read_a_byte(), first)));
    CHECK_OK(pro_spawn(loop, read_twice, NULL, NULL, NULL));
    CHECK(pro_context_get(loop, key) == key);
    return pro_await(read_a_byte());
}

TEST(choosing, a_fiber_and_its_children_take_it_from_the_context) {
    set_up(loop);
    CHECK_OK(run_in(loop, first, pro_fiber_run(read_twice, NULL, NULL)));
    CHECK_STARTED(0, 2, 0);
    CHECK_OK(pro_spawn(loop, enter_and_read, "key", NULL, NULL));
    CHECK_OK(pro_spawn(loop, read_twice, NULL, NULL, NULL));
    CHECK_OK(pro_loop_run(loop));
    CHECK_STARTED(2, 3, 3);
}

TEST(choosing, a_context_from_a_loop_with_more_queues_means_the_default) {
    pro_loop *other = test_loop(NULL);
    pro_handle *its_file = file_with(other, "other", "text", 4);
    CHECK_OK(pro_queue_configure(other, PRO_QUEUE_DEFAULT, NULL));
    set_up(loop);
    CHECK_OK(pro_queue_enter(loop, second));
    pro_context_release(pro_context_swap(other, pro_context_swap(loop, NULL)));
    CHECK_BYTES(pro_block_on(other, pro_read_at(its_file, test_alloc(1), 1, 0)), 1);
    CHECK_EQ(pro_queue_get_stats(other, PRO_QUEUE_DEFAULT).started, 1);
}

TEST(choosing, sockets_and_timers_pass_it_by) {
    set_up(loop);
    test_pair pair = tcp_pair(loop);
    CHECK_BYTES(run_in(loop, first, pro_write(pair.far, "hi", 2)), 2);
    CHECK_BYTES(run_in(loop, first, pro_read_exactly(pair.near, test_alloc(2), 2)), 2);
    CHECK_OK(run_in(loop, first, pro_sleep(1)));
    CHECK_STARTED(0, 0, 0);
}

TEST(choosing, a_warm_loop_allocates_nothing_for_it) {
    set_up(loop);
    pro_request reading = read_a_byte();
    CHECK_OK(run_in(loop, first, reading));
    uint64_t before = memory_allocations();
    for (int i = 0; i < 100; i++)
        CHECK_OK(run_in(loop, first, reading));
    CHECK_EQ(memory_allocations(), before);
}
