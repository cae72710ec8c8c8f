#include "support/async.h"

TEST(sync, a_mutex_passes_in_order_and_skips_the_cancelled) {
    pro_mutex *mutex;
    CHECK_OK(pro_mutex_create(loop, &mutex));
    CHECK_ERROR(pro_mutex_unlock(mutex), PRO_EINVAL);
    CHECK(pro_mutex_try_lock(mutex));
    probe *first = start(loop, pro_mutex_lock(mutex));
    start_and_cancel(loop, pro_mutex_lock(mutex));
    probe *second = start(loop, pro_mutex_lock(mutex));
    CHECK_OK(pro_mutex_unlock(mutex));
    CHECK(!pro_mutex_try_lock(mutex));
    pro_cancel(&first->op); /* too late: it has the lock */
    CHECK_OK(finish(first));
    CHECK_EQ(second->finals, 0);
    pro_result_release(&first->result);
    CHECK_OK(finish(second));
    CHECK_OK(pro_mutex_unlock(mutex));
    pro_mutex_destroy(mutex);
}

TEST(sync, an_unclaimed_permit_comes_back) {
    pro_semaphore *semaphore;
    CHECK_OK(pro_semaphore_create(loop, 2, &semaphore));
    pro_future_release(pro_async(loop, pro_semaphore_acquire(semaphore)));
    pro_request members[] = {pro_nop(), pro_semaphore_acquire(semaphore)};
    CHECK_OK(pro_block_on(loop, pro_race(members, NULL, 2)));
    CHECK_EQ(pro_semaphore_available(semaphore), 2);
    CHECK(pro_semaphore_try_acquire(semaphore));
    CHECK_OK(pro_semaphore_forget(semaphore));
    CHECK_EQ(pro_semaphore_available(semaphore), 1);
    CHECK_ERROR(pro_semaphore_add(semaphore, SIZE_MAX), PRO_EINVAL);
    pro_semaphore_destroy(semaphore);
}

TEST(sync, an_event_wakes_all_even_if_reset_at_once) {
    pro_event *event;
    CHECK_OK(pro_event_create(loop, &event));
    probe *waits[] = {start(loop, pro_event_wait(event)), start(loop, pro_event_wait(event))};
    pro_event_set(event);
    probe *while_set = start(loop, pro_event_wait(event));
    pro_event_reset(event);
    CHECK(!pro_event_is_set(event));
    probe *late = start(loop, pro_event_wait(event));
    CHECK_OK(finish(waits[0]));
    CHECK_OK(finish(waits[1]));
    CHECK_OK(finish(while_set));
    pro_event_destroy(event);
    CHECK_ERROR(finish(late), PRO_ECLOSED);
}
