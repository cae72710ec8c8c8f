/* Reading and writing any handle as a stream.
 *
 * Per handle, reads run in the order submitted and so do writes. On a file they use and advance
 * its position. On a datagram socket each moves one datagram: an empty one is not PRO_EOF, and one
 * that does not fit is cut short and reported as PRO_EMSGSIZE.
 */
#ifndef PROACTOR_IO_H
#define PROACTOR_IO_H

#include <proactor/buffer.h>
#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Completes with 1 to `size` bytes, or with PRO_EOF. A `size` of 0 succeeds at once. */
PRO_API pro_request pro_read(pro_handle *handle, void *data, size_t size);

/* Completes with `size` bytes, or with an error (PRO_EOF included) and the count so far. */
PRO_API pro_request pro_read_exactly(pro_handle *handle, void *data, size_t size);

/* pro_read into several pieces, filled in order. */
PRO_API pro_request pro_readv(pro_handle *handle, const pro_iovec *pieces, size_t count);

/* Completes when every byte is written, or with an error and the count so far. A write that is cut
 * off midway fails those submitted before its handler ran with PRO_EABORTED, so that the peer never
 * sees two messages spliced. Later writes work, and can send the rest. Writes that are queued on a
 * stream socket go out together, so one may have gone by the time that it is cancelled. */
PRO_API pro_request pro_write(pro_handle *handle, const void *data, size_t size);

/* pro_write from several pieces. */
PRO_API pro_request pro_writev(pro_handle *handle, const pro_iovec *pieces, size_t count);

/* Completes with a `buffer` from the pool that holds `bytes` bytes, or with PRO_EOF. No buffer is
 * held while it waits for data. If the pool is empty, or the program holds this handle's whole
 * share of it (buffer.h), the receive waits until a buffer is released. A datagram that is larger
 * than a buffer gives PRO_EMSGSIZE and no buffer. */
PRO_API pro_request pro_recv(pro_handle *handle);

/* Repeating pro_recv. It ends with PRO_EOF or another error. Data that was received but not
 * delivered when it is cancelled goes to the handle's next read of any kind. */
PRO_API pro_request pro_recv_each(pro_handle *handle);

/* pro_write of a pool buffer from the same loop. It releases the buffer, whatever the outcome. */
PRO_API pro_request pro_send(pro_handle *handle, pro_buffer *buffer);

PRO_END_DECLS

#endif
