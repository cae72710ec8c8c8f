/* Layered handles, as the rest of the core sees them: a layer stands in for the backend. */
#ifndef PROACTOR_CORE_LAYER_H
#define PROACTOR_CORE_LAYER_H

#include "core/op.h"

/* An outcome that only a layer gives. Its errors have no errno, so it has ended the op itself. */
#define CALL_ENDED (INT64_MIN + 16)

/* An op may also make calls on other descriptors, as pro_send_file does on its file. */
static inline bool call_is_layered(const op *self) {
    const pro_handle *handle = self->request.handle;
    return handle && handle->layered && self->call.os.descriptor == &handle->io.descriptor;
}

/* Gives the call's outcome, CALL_ENDED, or CALL_PENDING until pro__call_report. */
int64_t pro__layer_start(op *self);

/* Withdraws a pending call, adding to the op's `bytes` what the layer has already taken. */
void pro__layer_withdraw(op *self);

/* Makes the op's call a half-close. */
void pro__layer_shut_down(op *self);

/* Begins to close a handle that has no ops left. It leads to pro__handle_mark_closed. */
void pro__layer_close(pro_handle *handle);

/* The handle with the descriptor, or NULL if a layer on the way has been closed. */
pro_handle *pro__layer_bottom(const pro_handle *handle);

/* The size of what was allocated for a layered handle. */
size_t pro__layer_handle_size(void);

#endif
