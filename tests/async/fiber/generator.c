#include "fibers.h"

typedef struct counter {
    int limit;
    int error; /* to end with */
    int emitted;
} counter;

static pro_result count_up(void *arg) {
    counter *self = arg;
    for (; self->emitted < self->limit; self->emitted++) {
        int error = pro_emit(pro_result_of_number(self->emitted));
        if (error)
            return pro_result_of_error(error);
    }
    return pro_result_of_error(self->error);
}

static pro_stream *open_generator(pro_fiber_fn *function, void *arg, size_t capacity) {
    pro_stream *stream;
    CHECK_OK(
        pro_stream_create(pro_fiber_loop(), pro_generate(function, arg, NULL), capacity, &stream));
    return stream;
}

FIBER_TEST(generator, is_a_stream_that_holds_it_back) {
    counter numbers = {.limit = 100, .error = PRO_EIO};
    pro_stream *stream = open_generator(count_up, &numbers, 4);
    let_others_run();
    CHECK_EQ(numbers.emitted, 4);
    for (int i = 0; i < 100; i++) {
        CHECK_EQ(pro_await(pro_next(stream)).number, i);
        CHECK_LE(numbers.emitted, i + 1 + 4);
    }
    CHECK_ERROR(pro_await(pro_next(stream)), PRO_EIO);
    pro_stream_destroy(stream);
}

TEST(generator, repeats_for_a_handler_and_pauses) {
    counter numbers = {.limit = 5};
    probe *generating = start(loop, pro_generate(count_up, &numbers, NULL));
    pro_pause(&generating->op);
    settle(loop);
    CHECK_EQ(generating->results, 0);
    pro_resume(&generating->op);
    CHECK_ERROR(finish(generating), PRO_EOF);
    CHECK_EQ(generating->results, 5);
    CHECK_EQ(generating->latest.number, 4);
}

static pro_result emit_behind_shield(void *destroyed) {
    CHECK_OK(pro_shield_begin());
    CHECK_ERROR(pro_emit(return_counted(destroyed)), PRO_ECANCELED);
    CHECK_ERROR(pro_emit(return_counted(destroyed)), PRO_ECANCELED);
    CHECK_ERROR(pro_emit(pro_result_of_error(PRO_EIO)), PRO_EINVAL);
    return return_counted(destroyed);
}

TEST(generator, cancelled_releases_what_was_not_taken) {
    int destroyed = 0;
    probe *generating = start(loop, pro_generate(emit_behind_shield, &destroyed, NULL));
    pro_pause(&generating->op);
    settle(loop);
    pro_cancel(&generating->op);
    CHECK_EQ(finish(generating).type, PRO_VALUE_NONE);
    CHECK_EQ(generating->results, 0);
    CHECK_EQ(destroyed, 3);
}

FIBER_TEST(generator, ends_when_its_stream_is_finished) {
    counter numbers = {.limit = INT32_MAX};
    pro_stream *stream = open_generator(count_up, &numbers, 1);
    CHECK_OK(pro_await(pro_next(stream)));
    CHECK_OK(pro_await(pro_stream_finish(stream)));
    CHECK_LE(numbers.emitted, 2);
}

static pro_result merge(void *arg) {
    counter *sources = arg;
    pro_fiber *quitter = spawn(pro_fiber_loop(), count_up, &sources[2]);
    for (int i = 0; i < 2; i++)
        CHECK_OK(pro_spawn(pro_fiber_loop(), count_up, &sources[i], NULL, NULL));
    let_others_run();
    pro_fiber_cancel(quitter);
    CHECK_ERROR(reap(quitter), PRO_ECANCELED);
    return SUCCESS;
}

TEST(generator, children_may_emit_and_one_may_be_cancelled_meanwhile) {
    counter sources[3] = {{.limit = 10}, {.limit = 20}, {.limit = 30}};
    probe *generating = start(loop, pro_generate(merge, sources, NULL));
    pro_pause(&generating->op);
    for (int i = 0; i < 100; i++)
        settle(loop);
    pro_resume(&generating->op);
    CHECK_ERROR(finish(generating), PRO_EOF);
    CHECK_EQ(generating->results, 30);
}
