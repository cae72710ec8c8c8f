/* What the tests of groups, signals and processes share. */
#ifndef TESTS_SUPPORT_GROUP_H
#define TESTS_SUPPORT_GROUP_H

#include "test.h"

#include <stdatomic.h>

/* For a condition that another thread or process brings about without waking the loop. */
#define SLEEP_UNTIL(loop, condition)                                                               \
    while (!(condition))                                                                           \
    CHECK_OK(pro_block_on((loop), pro_sleep(PRO_MILLISECOND)))

static inline void destroy_group(void *group) {
    CHECK_OK(pro_group_destroy(group));
}

/* A group of test loops, which is destroyed when the test ends. */
static inline pro_group *test_group(pro_group_options options) {
    pro_loop_options each = test_options(options.loop);
    options.loop = &each;
    pro_group *group;
    pro_reason why;
    if (pro_group_create(&group, &options, &why))
        FAIL("cannot create a group: %s", why.text);
    test_cleanup(destroy_group, group);
    return group;
}

static inline pro_group *group_of_size(size_t size) {
    return test_group((pro_group_options){.size = size});
}

/* The number that `request` must complete with. */
static inline int64_t number_from(pro_loop *loop, pro_request request) {
    pro_result result = pro_block_on(loop, request);
    CHECK_OK(result);
    CHECK_EQ(result.type, PRO_VALUE_NUMBER);
    return result.number;
}

/* A pro_group_call_fn that ends its loop with PRO_EIO. */
static inline pro_result fail_own_loop(pro_loop *loop, void *arg) {
    (void)arg;
    pro_group_fail(loop, PRO_EIO);
    return (pro_result){0};
}

#endif
