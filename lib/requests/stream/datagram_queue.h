/* Moving the datagrams of several queued ops in one system call. */
#ifndef PROACTOR_REQUESTS_STREAM_DATAGRAM_QUEUE_H
#define PROACTOR_REQUESTS_STREAM_DATAGRAM_QUEUE_H

#include "core/call.h"

/* Tries the op together with those of its kind behind it, whose message calls `describe` gives.
 * True if the op's `step` has had an outcome. A send of several datagrams is left out. */
bool pro__move_queued_datagrams(op *self, os_call_code code,
                                os_call *(*describe)(op *self, os_call_code code));

#endif
