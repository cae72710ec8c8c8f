/* Layered handles: streams whose bytes pass through your own code, such as TLS or compression.
 *
 * A layer behaves like a non-blocking socket: each function does what it can at once, or gives
 * PRO_EAGAIN. The layer submits ordinary requests on the handle below, and calls pro_layer_wake
 * when one completes. On top of these functions the core implements every request of io.h,
 * pro_send_file, pro_shutdown and pro_close, with their order, deadlines and cancellation. A layer
 * never sees a cancel.
 *
 * The calls of socket.h and pro_handle_fd act on the underlying socket. pro_ready,
 * pro_handle_detach and pro_handle_pack give PRO_ENOTSUP. Wrap the layer's own requests in
 * pro_background.
 */
#ifndef PROACTOR_LAYER_H
#define PROACTOR_LAYER_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

/* Only `read` and `write` are required. These run inside pro_submit and pro_layer_wake, so none may
 * call pro_layer_wake, close the handle or keep a pointer to `pieces` or their memory. Each returns
 * either `bytes`, or `error` and `native`. */
typedef struct pro_layer {
    /* Fills `pieces` in order with at least one byte, or gives an error, PRO_EOF included. */
    pro_result (*read)(void *state, const pro_iovec *pieces, size_t count);
    /* Accepts at least one byte from the front of `pieces`, or gives an error. Accepted bytes count
     * as written even if the request is then cancelled, so the layer must send them without waiting
     * for another call. */
    pro_result (*write)(void *state, const pro_iovec *pieces, size_t count);
    /* Succeeds once all accepted bytes have been written below. A write completes only then. */
    pro_result (*flush)(void *state);
    /* Succeeds once the peer has been told that no more will come. Default: PRO_ENOTSUP. */
    pro_result (*shutdown)(void *state);
    /* Called when the handle is closed and its ops have ended, to send any closing message. While
     * it gives PRO_EAGAIN the close waits, for at most five seconds. Then the handle below is
     * closed. */
    pro_result (*close)(void *state);
    /* Frees `state`, after the handlers of all ops on the handle below have run. */
    void (*destroy)(void *state);
    void *reserved[6];
} pro_layer;

/* Makes a handle that passes its data through `layer` to the stream `below`. `layer` must outlive
 * the handle. `below` may itself be layered, and must have no op in flight (PRO_EBUSY). The new
 * handle takes its own reference to `below`, and takes over its idle timeout. On an error `*handle`
 * is NULL and nothing has changed. The layer may keep `*handle` without a reference until
 * `destroy`. */
PRO_API int pro_layer_push(pro_handle *below, const pro_layer *layer, void *state,
                           pro_handle **handle);

/* Retries each of the layer's functions that last gave PRO_EAGAIN, if a request still waits for it.
 * It runs no handler, and extra calls are harmless. */
PRO_API void pro_layer_wake(pro_handle *handle);

/* The state of a handle that was made with `layer`. NULL for any other, and once it is destroyed.
 */
PRO_API void *pro_layer_state(const pro_handle *handle, const pro_layer *layer);

PRO_END_DECLS

#endif
