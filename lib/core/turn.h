/* The completion dispatcher. */
#ifndef PROACTOR_CORE_TURN_H
#define PROACTOR_CORE_TURN_H

#include "core/loop.h"

/* Waits at most `limit` for something to happen, and runs what is then ready. */
int pro__turn(pro_loop *loop, pro_time limit);

/* The second half alone. */
void pro__turn_run_ready(pro_loop *loop);

/* Whether a task is ready, or a receive that waits for a buffer may have one. */
static inline bool turn_has_work(const pro_loop *loop) {
    return loop->ready.count || (loop->receives_waiting && loop->hooks->can_resume_receives(loop));
}

/* How long the loop could sleep, as far as that work and its timers go. */
pro_time pro__turn_time_to_wait(const pro_loop *loop, pro_time limit);

#endif
