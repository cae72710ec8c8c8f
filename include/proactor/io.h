/* Reading and writing any handle as a stream.
 *
 * Per handle, reads run in the order submitted and so do writes. On a file they use and advance its
 * position. On a datagram socket each request transfers one datagram. An empty datagram is not
 * PRO_EOF, and one that does not fit is truncated and gives PRO_EMSGSIZE.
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

/* Like pro_read, but fills several iovecs in order. */
PRO_API pro_request pro_readv(pro_handle *handle, const pro_iovec *pieces, size_t count);

/* Completes when every byte is written, or with an error and the count so far.
 *
 * If a write ends after only part of its data, the writes submitted before its handler ran fail
 * with PRO_EABORTED, so that the peer never sees another message inside the unfinished one. Writes
 * submitted after that work, and can send the rest.
 *
 * Queued writes on a stream socket are batched into one system call, so a write may already have
 * been sent when it is cancelled. */
PRO_API pro_request pro_write(pro_handle *handle, const void *data, size_t size);

/* Like pro_write, but gathers the data from several iovecs. */
PRO_API pro_request pro_writev(pro_handle *handle, const pro_iovec *pieces, size_t count);

/* Completes with a `buffer` from the pool that holds `bytes` bytes, or with PRO_EOF. No buffer is
 * held while it waits for data. If the pool has no room, or the program already holds this handle's
 * share of it (docs/buffers.md), the receive waits until a buffer is released. A datagram that is
 * larger than a buffer gives PRO_EMSGSIZE and no buffer. */
PRO_API pro_request pro_recv(pro_handle *handle);

/* Repeating pro_recv. It ends with PRO_EOF or another error. Data that was received but not
 * delivered when it is cancelled goes to the handle's next read of any kind. */
PRO_API pro_request pro_recv_each(pro_handle *handle);

/* Like pro_write, for a pool buffer of the same loop. It always releases the buffer. */
PRO_API pro_request pro_send(pro_handle *handle, pro_buffer *buffer);

PRO_END_DECLS

#endif
