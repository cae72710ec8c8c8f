/* The clocks, sleeps and intervals. */
#ifndef PROACTOR_TIME_H
#define PROACTOR_TIME_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* The monotonic clock. Any thread. */
PRO_API pro_time pro_now(void);

/* The calendar clock, in nanoseconds since 1970 UTC. It can jump, so it is no clock for deadlines.
 * Unlike the C library's, it gives a simulated host that host's time. Any thread. */
PRO_API pro_time pro_calendar_now(void);

/* Completes with success once `duration` has passed since it started, and never earlier. With 0 or
 * less it completes in the loop's next turn, after the loop has polled for I/O. */
PRO_API pro_request pro_sleep(pro_time duration);

/* Like pro_sleep, with an absolute time on the clock of pro_now. */
PRO_API pro_request pro_sleep_until(pro_time instant);

/* A repeating timer. Tick n is due n periods after the start, however long handlers take, and is
 * delivered with n as its `number`. Ticks that a slow or paused handler missed are merged into the
 * latest, so `number` can jump. `period` must be positive. */
PRO_API pro_request pro_interval(pro_time period);

PRO_END_DECLS

#endif
