#include "growth.h"

#include <stdlib.h>

#define MOST_FIBERS 1000 /* as many as a loop keeps stacks for */

/* Making a fiber costs far more than what is measured in it, so that is repeated. */
enum {
    REPEATS = 20
};

typedef struct descent {
    size_t left;
    pro_time deadline;
} descent;

static const pro_fiber_options small = {.stack_size = 64 * 1024};

static pro_result await_in_scope(pro_request request) {
    pro_scope *scope;
    CHECK_OK(pro_scope_create(pro_fiber_loop(), NULL, &scope));
    CHECK_OK(pro_fork(scope, request, NULL));
    pro_result result = pro_await(pro_scope_join(scope));
    pro_scope_destroy(scope);
    return result;
}

static pro_result await_spawned(pro_fiber_fn *function, void *arg) {
    pro_fiber *child;
    CHECK_OK(pro_spawn(pro_fiber_loop(), function, arg, &small, &child));
    pro_result result = pro_await(pro_join(child));
    pro_fiber_release(child);
    return result;
}

/* The innermost times out, through every kind of parent. */
static pro_result descend(void *arg) {
    descent *self = arg;
    size_t left = self->left--;
    pro_request child = pro_fiber_run(descend, self, &small);
    pro_result result = !left           ? pro_await(pro_never())
                        : left % 4 == 0 ? pro_await(child)
                        : left % 4 == 1 ? await_in_scope(child)
                        : left % 4 == 2 ? await_spawned(descend, self)
                                        : pro_await(pro_all(&child, NULL, 1));
    for (int i = 0; i < REPEATS; i++)
        CHECK_EQ(pro_fiber_deadline(), self->deadline);
    return result;
}

GROWTH_TEST(fibers, nested_and_asking_for_their_deadline, MOST_FIBERS) {
    descent self = {.left = count};
    crowd *root = crowd_start(loop, pro_fiber_run(descend, &self, &small), 1);
    RUN_UNTIL(loop, self.left == SIZE_MAX);
    note_memory();
    self.deadline = pro_now();
    pro_set_deadline(&root->ops[0], self.deadline);
    CHECK_EQ(crowd_finish(root), 1);
}

static pro_result emit_and_descend(void *left) {
    for (int i = 0; i < REPEATS; i++)
        CHECK_OK(pro_emit(pro_result_of_number(i)));
    if (--*(size_t *)left)
        return pro_await(pro_fiber_run(emit_and_descend, left, &small));
    return (pro_result){0};
}

GROWTH_TEST(fibers, nested_in_a_generator, MOST_FIBERS) {
    crowd_finish(crowd_start(loop, pro_generate(emit_and_descend, &count, &small), 1));
    CHECK_EQ(count, 0);
}

static pro_result make_scopes_behind_shields(void *count) {
    for (size_t i = 0; i < *(size_t *)count; i++) {
        pro_scope *scope; /* destroyed when this fiber returns */
        CHECK_OK(pro_shield_begin());
        CHECK_OK(pro_scope_create(pro_fiber_loop(), NULL, &scope));
        CHECK_OK(pro_shield_end());
    }
    note_memory();
    return (pro_result){0};
}

GROWTH_TEST(fibers, children_made_behind_shields, 10000) {
    pro_request parent = pro_fiber_run(make_scopes_behind_shields, &count, NULL);
    CHECK_OK(pro_block_on(loop, parent));
    CHECK_OK(pro_block_on(loop, pro_timeout(parent, 0)));
}

static pro_result succeed(void *arg) {
    (void)arg;
    return (pro_result){0};
}

GROWTH_TEST(fibers, joins_of_one, 10000) {
    pro_fiber *fiber;
    CHECK_OK(pro_spawn(loop, succeed, NULL, NULL, &fiber));
    CHECK_EQ(crowd_finish(crowd_start(loop, pro_join(fiber), count)), 0);
    pro_fiber_release(fiber);
}

static char keys[10000];
static size_t locals_left;

static void check_newest_first(void *key) {
    CHECK(key == &keys[--locals_left]);
    CHECK(!pro_fiber_local_get(key));
    CHECK(!locals_left || pro_fiber_local_get(&keys[locals_left - 1]));
}

static pro_result set_locals(void *arg) {
    (void)arg;
    for (size_t i = 0; i < locals_left; i++)
        CHECK_OK(pro_fiber_local_set(&keys[i], &keys[i], check_newest_first));
    for (size_t i = 0; i < locals_left; i++)
        CHECK(pro_fiber_local_get(&keys[i]) == &keys[i]);
    return (pro_result){0};
}

GROWTH_TEST(fibers, locals_of_one, sizeof keys) {
    locals_left = count;
    CHECK_OK(pro_block_on(loop, pro_fiber_run(set_locals, NULL, NULL)));
    CHECK_EQ(locals_left, 0);
}
