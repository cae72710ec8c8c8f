/* A loop's os_send_pipe, which is closed soon after its last use. */
#ifndef PROACTOR_REQUESTS_STREAM_SEND_PIPE_H
#define PROACTOR_REQUESTS_STREAM_SEND_PIPE_H

#include "core/loop.h"

/* NULL if there is no memory for it. */
os_send_pipe *pro__send_pipe_of(pro_loop *loop);

/* Call it after each call that may have opened the pipe. */
void pro__send_pipe_watch(os_send_pipe *pipe);

#endif
