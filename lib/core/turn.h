/* The completion dispatcher. */
#ifndef PROACTOR_CORE_TURN_H
#define PROACTOR_CORE_TURN_H

#include "core/loop.h"

/* Waits at most `limit` for something to happen, and runs what is then ready. */
int pro__turn(pro_loop *loop, pro_time limit);

/* The second half alone. */
void pro__turn_run_ready(pro_loop *loop);

/* How long the loop could sleep, as far as its queue and its timers go. */
pro_time pro__turn_time_to_wait(const pro_loop *loop, pro_time limit);

#endif
