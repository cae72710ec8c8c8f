#include "support/common.h"

#include <time.h>

/* `time` may read a coarser clock, which lags by a tick. */
static void check_against_libc(void *unused) {
    (void)unused;
    pro_time before = (pro_time)time(NULL) * PRO_SECOND;
    pro_time now = pro_calendar_now();
    CHECK_GE(now, before);
    CHECK_LE(now, ((pro_time)time(NULL) + 2) * PRO_SECOND);
}

static pro_result check_in_fiber(void *unused) {
    check_against_libc(unused);
    return (pro_result){0};
}

TEST(calendar, agrees_with_the_c_library_inside_a_loop_or_outside) {
    check_against_libc(NULL);
    on_another_thread(check_against_libc, NULL);
    CHECK_OK(pro_block_on(loop, pro_fiber_run(check_in_fiber, NULL, NULL)));
}

TEST(calendar, has_fractions_of_a_second) {
    pro_time first = pro_calendar_now();
    CHECK_OK(pro_block_on(loop, pro_sleep(20 * MS)));
    pro_time second = pro_calendar_now();
    CHECK(second > first);
    CHECK(first % PRO_SECOND || second % PRO_SECOND);
}
