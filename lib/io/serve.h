/* What the server of one loop and that of a group share. */
#ifndef PROACTOR_IO_SERVE_H
#define PROACTOR_IO_SERVE_H

#include <proactor/serve.h>

#define CONNECTION_FIBER_NAME "connection"

/* Tells `on_error`, or if that is NULL the loop's hook, unless the connection simply ended. */
void pro__serve_report(pro_loop *loop, pro_result result, pro_fiber_error_fn *on_error, void *arg);

#endif
