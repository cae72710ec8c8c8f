/* The private requests that a relay is made of. */
#ifndef PROACTOR_REQUESTS_STREAM_RELAYING_H
#define PROACTOR_REQUESTS_STREAM_RELAYING_H

#include <proactor/request.h>

/* pro_recv, but it gives PRO_ENOMEM (ENOBUFS) rather than wait for a buffer or take one from a pool
 * that is half full. */
pro_request pro__recv_if_plenty(pro_handle *handle);

/* Writes to `to` what `from` has received by now. It gives PRO_EAGAIN if it can take nothing, also
 * at urgent data or the end of the stream, and PRO_ENOTSUP if a read must be used instead. What it
 * has taken and cannot write is added to `dropped`. */
pro_request pro__splice(pro_handle *from, pro_handle *to, uint64_t *dropped);

/* Closes the loop's spare pipes. Call it after the last splice. */
void pro__splice_close_pipes(pro_loop *loop);

#endif
