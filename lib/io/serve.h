/* What the server of one loop and that of a group share. */
#ifndef PROACTOR_IO_SERVE_H
#define PROACTOR_IO_SERVE_H

#include <proactor/serve.h>

#define CONNECTION_FIBER_NAME "connection"

/* Tells `on_error`, or if that is NULL the loop's hook, unless the connection simply ended. */
void pro__serve_report(pro_loop *loop, pro_result result, pro_fiber_error_fn *on_error, void *arg);

/* What a server waits for next. It accepts one client at a time, so that it serves every one that
 * it takes. At its connection limit it waits to be cancelled, and without memory it pauses. */
pro_request pro__serve_next(pro_handle *listener, bool at_limit, int last_error);

#endif
