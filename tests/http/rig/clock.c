#include "clock.h"

#include "core/loop.h"

#define STEP (250 * MS)

static pro_time (*real_now)(backend *self, bool coarse);
static _Atomic pro_time stopped_at;

static pro_time stopped_now(backend *self, bool coarse) {
    (void)self, (void)coarse;
    return stopped_at;
}

static void restart_clock(void *system) {
    ((backend *)system)->methods.now = real_now;
}

void stop_clock(pro_loop *loop) {
    if (pro_loop_describe(loop).features & PRO_FEATURE_SQPOLL)
        SKIP("the clock would run ahead of the kernel thread that submits");
    backend *system = loop->backend->loopless;
    stopped_at = pro_now();
    real_now = system->methods.now;
    system->methods.now = stopped_now;
    test_cleanup(restart_clock, system);
}

void run_dry(pro_loop *loop) {
    for (uint64_t before = UINT64_MAX; before != pro_loop_get_stats(loop).tasks_run;) {
        before = pro_loop_get_stats(loop).tasks_run;
        settle(loop);
    }
}

void pass_time(pro_loop *loop, pro_time duration) {
    run_dry(loop);
    for (; duration > 0; duration -= STEP) {
        stopped_at += duration < STEP ? duration : STEP;
        run_dry(loop);
    }
}
