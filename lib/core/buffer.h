/* Lending pool buffers, and holding back receives that may not have one. */
#ifndef PROACTOR_CORE_BUFFER_H
#define PROACTOR_CORE_BUFFER_H

#include "core/op.h"

/* `given` is the options as the program gave them, with 0 for what it left to the library. */
void pro__buffers_init(pro_loop *loop, const pro_loop_options *given);

/* Gives a CALL_POOLED read its memory, or says why not: -ENOBUFS, or -ECANCELED if it is paused. */
int pro__buffer_attach(backend_call *call);

/* Takes that memory back from a read that has put nothing in it. */
void pro__buffer_detach(backend_call *call);

/* Takes the buffer from a read that has put `size` bytes in it, and counts it against the share of
 * the op's handle. */
pool_buffer *pro__buffer_filled(op *self, size_t size);

/* Notes that a send has taken the buffer over from the program. */
void pro__buffer_sending(pool_buffer *buffer);

/* Has a receive whose call is described wait until it may have a buffer, and make the call then. */
void pro__receiver_wait(op *self);
void pro__receiver_stop_waiting(op *self);

/* Whether any waiting receive may have a buffer now. */
bool pro__receivers_can_resume(const pro_loop *loop);

/* Lets some of those make their calls. */
void pro__receivers_resume(pro_loop *loop);

#endif
