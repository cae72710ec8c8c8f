/* The private request with which a relay moves bulk data. */
#ifndef PROACTOR_REQUESTS_RELAY_SPLICE_H
#define PROACTOR_REQUESTS_RELAY_SPLICE_H

#include <proactor/request.h>

/* Writes to `to` what `from` has received by now. It gives PRO_EAGAIN if it can take nothing, also
 * at urgent data or the end of the stream, and PRO_ENOTSUP if a read must be used instead. What it
 * has taken and cannot write is added to `dropped`. */
pro_request pro__splice(pro_handle *from, pro_handle *to, uint64_t *dropped);

/* Closes the loop's spare pipes. Call it after the last splice. */
void pro__splice_close_pipes(pro_loop *loop);

#endif
