/* Sending the writes that are queued on a stream socket with one call.
 *
 * The first in the queue makes the call, and the writes behind it become members of its batch. They
 * count as started until its outcome has been shared out. Any that it did not finish are queued
 * again. */
#ifndef PROACTOR_REQUESTS_STREAM_GATHER_H
#define PROACTOR_REQUESTS_STREAM_GATHER_H

#include "core/op.h"

/* Widens the call that `first` is about to make, and sets its `gathers`, if any can join it. */
void pro__gather(op *first);

/* The same for a call that is pending, but not yet in the kernel. */
void pro__gather_pending(backend_call *call);

/* Takes the place of `step` for such a call, and gives the first write its own call back. */
bool pro__gather_step(op *first, int64_t outcome, bool interrupted);

/* Cancels a write whose class has `unwritten`. */
void pro__gather_cancel(pro_op *cancelled);

#endif
