/* pro_fiber_deadline shows the deadline that will end the fiber, wherever that was set. */
#include "fibers.h"

#define HOUR (3600 * PRO_SECOND)

static pro_result tell_deadline(void *arg) {
    (void)arg;
    return pro_result_of_number(pro_fiber_deadline());
}

/* `request` inside two combinators, which pass on its number. */
static pro_request combined(pro_request request, pro_time inner_deadline) {
    pro_request *members = test_alloc(2 * sizeof *members);
    members[0] = request;
    members[1] = pro_deadline(pro_race(&members[0], NULL, 1), inner_deadline);
    return pro_any(&members[1], NULL, 1);
}

static pro_result await_request(void *request) {
    return pro_await(*(pro_request *)request);
}

static pro_result await_behind_shield(void *request) {
    CHECK_OK(pro_shield_begin());
    return await_request(request);
}

static pro_result fork_request(void *request) {
    pro_scope *scope;
    pro_result result;
    CHECK_OK(pro_scope_create(pro_fiber_loop(), NULL, &scope));
    CHECK_OK(pro_fork(scope, *(pro_request *)request, &result));
    CHECK_OK(pro_await(pro_scope_join(scope)));
    return result;
}

static pro_time shown(pro_loop *loop, pro_request request, pro_time deadline) {
    return pro_block_on(loop, pro_deadline(request, deadline)).number;
}

static void check_every_parent(pro_loop *loop, pro_request asker) {
    pro_time soon = pro_now() + HOUR;
    CHECK_EQ(shown(loop, asker, PRO_FOREVER), PRO_FOREVER);
    CHECK_EQ(shown(loop, asker, soon), soon);
    CHECK_EQ(shown(loop, combined(asker, soon), soon + 1), soon);
    CHECK_EQ(shown(loop, combined(pro_deadline(asker, soon - 1), soon), soon), soon - 1);
    pro_request inner = combined(asker, soon + 1);
    CHECK_EQ(shown(loop, inner, soon), soon);
    CHECK_EQ(shown(loop, pro_fiber_run(await_request, &inner, NULL), soon), soon);
    CHECK_EQ(shown(loop, pro_fiber_run(fork_request, &inner, NULL), soon), soon);
    CHECK_EQ(shown(loop, pro_fiber_run(await_behind_shield, &inner, NULL), soon), soon + 1);
    pro_time by_timeout = shown(loop, pro_timeout(asker, HOUR), PRO_FOREVER);
    CHECK(soon <= by_timeout && by_timeout <= pro_now() + HOUR);
}

TEST(deadline, shows_through_combinators) {
    check_every_parent(loop, pro_fiber_run(tell_deadline, NULL, NULL));
}

static void destroy_group(void *group) {
    CHECK_OK(pro_group_destroy(group));
}

static pro_group *one_loop_group(void) {
    pro_loop_options each = test_options(NULL);
    pro_group *group;
    CHECK_OK(pro_group_create(&group, &(pro_group_options){.size = 1, .loop = &each}, NULL));
    test_cleanup(destroy_group, group);
    return group;
}

TEST(deadline, shows_on_another_loop) {
    pro_group *group = one_loop_group();
    pro_request asker = pro_group_fiber(group, 0, tell_deadline, NULL, NULL);
    check_every_parent(loop, asker);
    check_every_parent(loop, pro_group_fiber(group, 0, await_request, &asker, NULL));
}

typedef struct watcher {
    _Atomic pro_time seen;
} watcher;

static pro_result watch_deadline(void *arg) {
    watcher *self = arg;
    do
        self->seen = pro_fiber_deadline();
    while (!pro_await(pro_sleep(PRO_MILLISECOND / 10)).error);
    return pro_result_of_error(pro_fiber_cancelled());
}

static void check_moves(pro_loop *loop, pro_request request, watcher *self) {
    pro_time soon = pro_now() + HOUR;
    probe *running = start(loop, request);
    const pro_time deadlines[] = {soon, soon + 1, PRO_FOREVER, soon - 1};
    for (size_t i = 0; i < COUNT_OF(deadlines); i++) {
        pro_set_deadline(&running->op, soon + 2);
        CHECK_OK(pro_loop_run_once(loop, 0));
        pro_set_deadline(&running->op, deadlines[i]);
        while (self->seen != deadlines[i])
            CHECK_OK(pro_block_on(loop, pro_sleep(PRO_MILLISECOND / 10)));
    }
    pro_set_deadline(&running->op, pro_now());
    while (!running->finals) {
        CHECK_OK(pro_loop_run_once(loop, PRO_FOREVER));
        pro_set_deadline(&running->op, pro_now() - PRO_SECOND);
    }
    CHECK_ERROR(running->result, PRO_ETIMEDOUT);
}

TEST(deadline, follows_a_move) {
    watcher self = {0};
    pro_group *group = one_loop_group();
    pro_request local = pro_fiber_run(watch_deadline, &self, NULL);
    pro_request remote = pro_group_fiber(group, 0, watch_deadline, &self, NULL);
    const pro_request watchers[] = {local, remote,
                                    pro_group_fiber(group, 0, await_request, &remote, NULL)};
    for (size_t i = 0; i < COUNT_OF(watchers); i++) {
        check_moves(loop, watchers[i], &self);
        pro_request inner = combined(watchers[i], PRO_FOREVER);
        check_moves(loop, pro_fiber_run(await_request, &inner, NULL), &self);
    }
}

static pro_result ask_twice(void *expected) {
    CHECK_EQ(pro_fiber_deadline(), PRO_FOREVER);
    let_others_run();
    CHECK_EQ(pro_fiber_deadline(), *(pro_time *)expected);
    return SUCCESS;
}

static pro_result end_shield_over_child(void *deadline) {
    CHECK_OK(pro_shield_begin());
    pro_fiber *child = spawn(pro_fiber_loop(), ask_twice, deadline);
    CHECK_OK(pro_yield());
    CHECK_OK(pro_shield_end());
    return reap(child);
}

TEST(deadline, shows_once_a_shield_has_ended) {
    pro_time deadline = pro_now() + HOUR;
    pro_request parent = pro_fiber_run(end_shield_over_child, &deadline, NULL);
    CHECK_OK(pro_block_on(loop, pro_deadline(parent, deadline)));
}
