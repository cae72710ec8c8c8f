#ifndef BENCH_COMPLETION_H
#define BENCH_COMPLETION_H

#include "ours/ours.h"

/* Gives a loop what its connections need for the job, on its thread. */
void completion_prepare(pro_loop *loop);

/* Serves the connection, which it takes over, with completion handlers on the socket's loop. */
void completion_serve(pro_handle *socket);

#endif
