/* What a caller of pro_loop_run_once needs to know between turns. */
#ifndef PROACTOR_ASYNC_LOOP_LOAD_H
#define PROACTOR_ASYNC_LOOP_LOAD_H

#include <proactor/loop.h>

/* The number of foreground ops in flight, plus one if any deferred task is waiting. */
size_t pro__loop_load(const pro_loop *loop);

/* Whether pro_loop_stop has been called. */
bool pro__loop_stop_wanted(const pro_loop *loop);

#endif
