/* Sending the writes that are queued on a stream socket with one call.
 *
 * The first in the queue, the leader, makes the call, and those behind it ride along. They count as
 * started until its outcome has been shared out. Those that it did not finish are queued again. */
#ifndef PROACTOR_REQUESTS_STREAM_GATHER_H
#define PROACTOR_REQUESTS_STREAM_GATHER_H

#include "core/op.h"

/* Widens the call that `leader` is about to make, and sets its `gathers`, if any can ride along. */
void pro__gather(op *leader);

/* The same for a call that is pending, but not yet in the kernel. */
void pro__gather_late(backend_call *call);

/* Takes the place of `step` for such a call, and gives the leader its own call back. */
bool pro__gather_step(op *leader, int64_t outcome, bool interrupted);

/* Cancels a write whose class has `unwritten`. */
void pro__gather_cancel(pro_op *cancelled);

#endif
