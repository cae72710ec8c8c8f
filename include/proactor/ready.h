/* Readiness as a request, for reactor-style code and for libraries that do their own I/O. */
#ifndef PROACTOR_READY_H
#define PROACTOR_READY_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

enum pro_events {
    PRO_READABLE = 1 << 0,
    PRO_WRITABLE = 1 << 1,
    /* These two are always reported. The requested events are set along with them, because a read
     * or write would then return at once. */
    PRO_HANGUP = 1 << 2,
    PRO_FAULT = 1 << 3
};

/* Completes when one of the events in `interest` is true, with the current pro_events as its
 * `number`. It is level-triggered, and only a hint: the next read or write may still find nothing
 * to do. Files are always ready. If `interest` is 0, it waits for pro_set_interest. */
PRO_API pro_request pro_ready(pro_handle *handle, unsigned interest);

/* Repeating pro_ready: one result per turn of the loop, for as long as an event is true. */
PRO_API pro_request pro_ready_each(pro_handle *handle, unsigned interest);

/* Replaces the interest of a readiness op in flight. Gives PRO_EINVAL for any other op. */
PRO_API int pro_set_interest(pro_op *op, unsigned interest);

PRO_END_DECLS

#endif
