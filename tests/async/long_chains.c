/* Chains long enough to overflow the stack if settling or cancelling them recursed. */
#include "support/async.h"

#define MILLION 1000000

static pro_future *million_links(pro_future *future) {
    for (int i = 0; i < MILLION; i++)
        future = pro_map(future, add_one, NULL);
    return future;
}

TEST(chain, a_million_links_settle) {
    CHECK_EQ(outcome_of(loop, million_links(ready_number(loop, 0))).number, MILLION);
}

TEST(chain, a_million_links_cancel) {
    pro_future *future = million_links(pro_async(loop, pro_never()));
    pro_future_cancel(future);
    CHECK_ERROR(outcome_of(loop, future), PRO_ECANCELED);
}

TEST(chain, deeply_nested_joins_cancel) {
    pro_future *future = pro_async(loop, pro_never());
    for (int i = 0; i < MILLION / 10; i++)
        future = pro_async(loop, pro_future_consume(future));
    pro_future_cancel(future);
    CHECK_ERROR(outcome_of(loop, future), PRO_ECANCELED);
}
