/* Making handles, and giving their descriptors away. close.c ends them. */
#include "core/layer.h"

#include <string.h>

void pro__handle_init(pro_handle *handle, pro_loop *loop, const os_descriptor *descriptor) {
    *handle = (pro_handle){.loop = loop, .io.descriptor = *descriptor, .references = 1};
    list_append(&loop->handles, &handle->link);
    loop->handles_open++;
    pro_loop_retain(loop);
}

static int create(pro_loop *loop, const os_descriptor *descriptor, pro_handle **created) {
    *created = pro_loop_allocate(loop, sizeof **created);
    if (!*created)
        return PRO_ENOMEM;
    pro__handle_init(*created, loop, descriptor);
    return 0;
}

int pro__handle_own(pro_loop *loop, const os_descriptor *descriptor, pro_handle **handle) {
    int error = create(loop, descriptor, handle);
    if (error)
        backend_close(loop->backend, descriptor);
    return error;
}

void pro__op_end_with_handle(op *self, const os_descriptor *descriptor) {
    int error = pro__handle_own(self->loop, descriptor, &self->result.handle);
    self->result.type = error ? PRO_VALUE_NONE : PRO_VALUE_HANDLE;
    pro__op_end(self, error);
}

static int check_new_handle(const pro_loop *loop, pro_handle **handle) {
    if (handle)
        *handle = NULL;
    if (!loop || !handle)
        return PRO_EINVAL;
    if (loop_has_forked(loop))
        return PRO_EFORKED;
    return loop->state == PRO_LOOP_OPEN ? 0 : PRO_ECLOSED;
}

int pro_adopt(pro_loop *loop, pro_fd fd, unsigned flags, pro_handle **handle) {
    int error = check_new_handle(loop, handle);
    if (!error && flags & ~(unsigned)(PRO_ADOPT_OWN | PRO_ADOPT_NONBLOCK))
        error = PRO_EINVAL;
    os_descriptor descriptor = {.fd = fd};
    if (!error)
        error = error_of_outcome(
            BACKEND_CALL(loop->backend, CALL_ADOPT, .descriptor = &descriptor, .value = flags));
    if (error)
        return error;
    error = create(loop, &descriptor, handle);
    if (error) {
        descriptor.traits &= ~TRAIT_OWNED;
        backend_close(loop->backend, &descriptor);
    }
    return error;
}

int pro__handle_pair(pro_loop *loop, os_call_code make, pro_handle **first, pro_handle **second) {
    int first_error = check_new_handle(loop, first);
    int error = check_new_handle(loop, second);
    os_descriptor ends[2];
    if (!error)
        error = first_error ? first_error
                            : error_of_outcome(BACKEND_CALL(loop->backend, make, .data = ends));
    if (error)
        return error;
    first_error = pro__handle_own(loop, &ends[0], first);
    error = pro__handle_own(loop, &ends[1], second);
    if (!first_error && !error)
        return 0;
    pro_handle_release(*first);
    pro_handle_release(*second);
    *first = *second = NULL;
    return PRO_ENOMEM;
}

int pro_pipe(pro_loop *loop, pro_handle **reader, pro_handle **writer) {
    return pro__handle_pair(loop, CALL_PIPE, reader, writer);
}

pro_handle *pro_handle_retain(pro_handle *handle) {
    if (handle)
        handle->references++;
    return handle;
}

pro_loop *pro_handle_loop(const pro_handle *handle) {
    return handle ? handle->loop : NULL;
}

pro_handle_type pro_handle_type_of(const pro_handle *handle) {
    return handle ? handle_type(handle) : PRO_HANDLE_OTHER;
}

pro_fd pro_handle_fd(const pro_handle *handle) {
    if (handle && handle->layered && handle->state <= HANDLE_DRAINING)
        handle = pro__layer_bottom(handle);
    return handle && handle->state <= HANDLE_DRAINING ? handle->io.descriptor.fd : -1;
}

static bool is_busy(const pro_handle *handle) {
    LIST_FOR_EACH (link, &handle->queues[QUEUE_UNORDERED])
        if (!(CONTAINER_OF(link, op, link)->request.kind->flags & CLASS_READINESS))
            return true;
    return handle->queues[QUEUE_READS].first || handle->queues[QUEUE_WRITES].first ||
           handle->kept.unread;
}

/* Closes the handle, and hands its descriptor over untouched. */
static int take_descriptor(pro_handle *handle, os_descriptor *taken) {
    int error = handle_check_open(handle);
    if (error)
        return error;
    if (loop_has_forked(handle->loop))
        return PRO_EFORKED;
    if (handle->layered)
        return PRO_ENOTSUP;
    if (is_busy(handle))
        return PRO_EBUSY;
    os_descriptor *descriptor = &handle->io.descriptor;
    *taken = *descriptor;
    descriptor->traits = 0;
    pro__ops_cancel(&handle->queues[QUEUE_UNORDERED], PRO_ECANCELED);
    backend *chosen = handle->loop->backend;
    chosen->methods.forget(chosen, &handle->io);
    descriptor->fd = -1;
    pro_handle_close(handle);
    return 0;
}

int pro_handle_detach(pro_handle *handle) {
    os_descriptor descriptor;
    int error = take_descriptor(handle, &descriptor);
    if (error)
        return error;
    descriptor.traits &= ~TRAIT_OWNED;
    return backend_close(handle->loop->backend, &descriptor);
}

typedef struct parcel_contents {
    os_descriptor descriptor;
    pro_time idle_timeout;
    uint16_t kept_error;
    bool kept_eof;
    bool packed;
} parcel_contents;

_Static_assert(sizeof(parcel_contents) <= sizeof(pro_parcel), "the contents fit");

static parcel_contents contents_of(const pro_parcel *parcel) {
    parcel_contents contents = {0};
    if (parcel)
        memcpy(&contents, parcel, sizeof contents);
    return contents;
}

int pro_handle_pack(pro_handle *handle, pro_parcel *parcel) {
    if (!handle || !parcel)
        return PRO_EINVAL;
    parcel_contents contents = {.idle_timeout = pro__idle_timeout(handle),
                                .kept_error = handle->kept_error,
                                .kept_eof = handle->kept_eof};
    int error = take_descriptor(handle, &contents.descriptor);
    contents.packed = !error;
    *parcel = (pro_parcel){0};
    memcpy(parcel, &contents, sizeof contents);
    return error;
}

int pro_handle_unpack(pro_loop *loop, const pro_parcel *parcel, pro_handle **handle) {
    parcel_contents contents = contents_of(parcel);
    int error = check_new_handle(loop, handle);
    if (!error)
        error = contents.packed ? create(loop, &contents.descriptor, handle) : PRO_EINVAL;
    if (error) {
        pro_parcel_discard(parcel);
        return error;
    }
    (*handle)->kept_error = contents.kept_error;
    (*handle)->kept_eof = contents.kept_eof;
    error = pro_handle_set_idle_timeout(*handle, contents.idle_timeout);
    if (error) {
        pro_handle_release(*handle);
        *handle = NULL;
    }
    return error;
}

void pro_parcel_discard(const pro_parcel *parcel) {
    parcel_contents contents = contents_of(parcel);
    if (contents.packed)
        backend_close(pro__current_backend, &contents.descriptor);
}
