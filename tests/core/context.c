/* Values that follow work from one request to the next. */
#include "support/common.h"

static const char first_key;
static const char second_key;

static void leave_context(pro_loop *loop) {
    pro_context_release(pro_context_swap(loop, NULL));
}

TEST(context, a_new_value_shadows_the_old_and_changes_no_earlier_context) {
    unsigned values[3] = {0};
    CHECK(!pro_context_current(loop) && !pro_context_get(loop, &first_key));
    CHECK_OK(pro_context_set(loop, &first_key, &values[0], count_call));
    pro_context *earlier = pro_context_retain(pro_context_current(loop));
    CHECK_OK(pro_context_set(loop, &second_key, &values[1], count_call));
    CHECK_OK(pro_context_set(loop, &first_key, &values[2], NULL));
    CHECK(pro_context_get(loop, &first_key) == &values[2]);
    CHECK(pro_context_get(loop, &second_key) == &values[1]);
    CHECK(pro_context_find(earlier, &first_key) == &values[0]);
    CHECK(!pro_context_find(earlier, &second_key) && !pro_context_find(NULL, &first_key));
    leave_context(loop);
    CHECK(values[0] == 0 && values[1] == 1);
    pro_context_release(earlier);
    CHECK_EQ(values[0], 1);
    CHECK(!pro_context_retain(NULL));
    pro_context_release(NULL);
}

typedef struct traveller {
    pro_op op;
    pro_loop *loop;
    unsigned destroyed;
    unsigned hops;
} traveller;

static void hop(pro_op *op, pro_result result, void *arg) {
    traveller *self = arg;
    CHECK(pro_context_get(self->loop, &first_key) == &self->destroyed);
    CHECK_EQ(self->destroyed, 0);
    if (result.more) {
        CHECK(!pro_context_get(self->loop, &second_key));
        CHECK_OK(pro_context_set(self->loop, &second_key, self, NULL));
        if (result.number >= 3)
            pro_cancel(op);
    } else if (++self->hops < 3) {
        CHECK_OK(pro_submit(self->loop, op, pro_interval(MS), hop, self));
    }
}

TEST(context, follows_each_chain_of_ops_and_no_other) {
    traveller travellers[2] = {{.loop = loop}, {.loop = loop}};
    for (size_t i = 0; i < COUNT_OF(travellers); i++) {
        CHECK_OK(pro_context_set(loop, &first_key, &travellers[i].destroyed, count_call));
        CHECK_OK(pro_submit(loop, &travellers[i].op, pro_nop(), hop, &travellers[i]));
        leave_context(loop);
    }
    CHECK_OK(pro_loop_run(loop));
    CHECK(!pro_context_current(loop));
    for (size_t i = 0; i < COUNT_OF(travellers); i++)
        CHECK(travellers[i].hops == 3 && travellers[i].destroyed == 1);
}

static pro_result find_in_job(pro_job *job, void *arg) {
    return (pro_result){.pointer = pro_context_find(pro_job_context(job), arg)};
}

static void expect_empty(pro_loop *loop, void *runs) {
    CHECK(!pro_context_current(loop));
    CHECK_OK(pro_context_set(loop, &second_key, runs, count_call));
}

TEST(context, set_outside_a_handler_it_reaches_jobs_but_not_posts_and_lasts) {
    unsigned destroyed = 0;
    unsigned runs = 0;
    CHECK_OK(pro_context_set(loop, &first_key, &destroyed, count_call));
    pro_inbox *inbox = pro_loop_inbox(loop);
    CHECK_OK(pro_post(inbox, expect_empty, &runs));
    CHECK_OK(pro_post(inbox, expect_empty, &runs));
    pro_inbox_release(inbox);
    CHECK(pro_block_on(loop, pro_work(find_in_job, (void *)&first_key)).pointer == &destroyed);
    RUN_UNTIL(loop, runs == 2);
    CHECK(pro_context_get(loop, &first_key) == &destroyed);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_EQ(destroyed, 1);
}

static void release_context(void *context) {
    pro_context_release(context);
}

TEST(context, can_outlive_its_loop_on_another_thread) {
    unsigned destroyed = 0;
    CHECK_OK(pro_context_set(loop, &first_key, &destroyed, count_call));
    pro_context *context = pro_context_swap(loop, NULL);
    CHECK_OK(pro_loop_destroy(loop));
    on_another_thread(release_context, context);
    CHECK_EQ(destroyed, 1);
}

TEST(context, setting_a_key_for_ever_takes_constant_memory) {
    unsigned destroyed = 0;
    uint64_t before = memory_in_use();
    for (int i = 0; i < 10000; i++)
        CHECK_OK(pro_context_set(loop, i % 2 ? &first_key : &second_key, &destroyed, count_call));
    CHECK_EQ(destroyed, 10000 - 2);
    CHECK_LE(memory_in_use() - before, 64 * KIB);
    leave_context(loop);
}

TEST(context, without_memory_the_value_is_destroyed_at_once) {
    unsigned destroyed = 0;
    memory_fail_after(0);
    CHECK_ERROR(pro_context_set(loop, &first_key, &destroyed, count_call), PRO_ENOMEM);
    CHECK_EQ(destroyed, 1);
    CHECK(!pro_context_current(loop));
}
