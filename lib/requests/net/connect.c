/* Listening, connecting and half-closing. */
#include "core/call.h"
#include "core/layer.h"
#include "requests/net/listener.h"

enum {
    ARG_TEXT,
    ARG_ADDRESS,
    ARG_OPTIONS
};

#define FULL_BACKLOG_RETRY (5 * PRO_MILLISECOND)

static int prepare_endpoint(pro_op *prepared) {
    const pro_arg *args = op_of(prepared)->request.args;
    os_endpoint *state = op_of(prepared)->state;
    const pro_address *address = args[ARG_ADDRESS].constant;
    if (args[ARG_OPTIONS].constant)
        state->options = *(const pro_socket_options *)args[ARG_OPTIONS].constant;
    if (!address)
        return pro_address_parse(&state->address, args[ARG_TEXT].constant);
    state->address = *address;
    return pro_address_family(address) == PRO_FAMILY_NONE ? PRO_EINVAL : 0;
}

static void start_listen(pro_op *started) {
    op *self = op_of(started);
    os_descriptor socket;
    int outcome = pro__listen(self->loop->backend, &socket, self->state);
    if (outcome)
        pro__op_end_native(self, outcome);
    else
        pro__op_end_with_handle(self, &socket);
}

static void connect_now(op *self) {
    call_describe(self, CALL_CONNECT)->data = &((os_endpoint *)self->state)->address;
    pro__call_issue(self);
}

static void start_connect(pro_op *started) {
    op *self = op_of(started);
    os_descriptor socket = {0};
    pro_handle *handle;
    int64_t outcome =
        BACKEND_CALL(self->loop->backend, CALL_SOCKET, .descriptor = &socket, .data = self->state);
    if (!outcome && pro__handle_own(self->loop, &socket, &handle))
        outcome = -ENOMEM;
    if (outcome) {
        pro__op_end_native(self, outcome);
        return;
    }
    pro__op_attach(self, handle);
    connect_now(self);
}

static bool connect_step(op *self, int64_t outcome) {
    if (outcome == -EBUSY && !self->cancel_reason) {
        pro__op_set_alarm(self, backend_now() + FULL_BACKLOG_RETRY);
        return false;
    }
    if (outcome == 0) {
        self->result.type = PRO_VALUE_HANDLE;
        self->result.handle = self->request.handle;
    }
    return pro__call_step_once(self, outcome == -EBUSY ? -ECANCELED : outcome);
}

static void dispose_connect(pro_op *finished) {
    const op *self = op_of(finished);
    if (self->result.error)
        pro_handle_release(self->request.handle);
}

static const pro_class listen_class = {.name = "listen",
                                       .state_size = sizeof(os_endpoint),
                                       .prepare = prepare_endpoint,
                                       .start = start_listen};

static const core_class connect_class = {.request = {.name = "connect",
                                                     .state_size = sizeof(os_endpoint),
                                                     .prepare = prepare_endpoint,
                                                     .start = start_connect,
                                                     .cancel = pro__call_cancel,
                                                     .dispose = dispose_connect},
                                         .step = connect_step,
                                         .alarm = connect_now};

static pro_request at_endpoint(const pro_class *kind, const char *text, const pro_address *address,
                               const pro_socket_options *options) {
    return (pro_request){
        .kind = kind, .args = {{.constant = text}, {.constant = address}, {.constant = options}}};
}

pro_request pro_listen(const char *address, const pro_socket_options *options) {
    return at_endpoint(&listen_class, address, NULL, options);
}

pro_request pro_listen_on(const pro_address *address, const pro_socket_options *options) {
    return at_endpoint(&listen_class, NULL, address, options);
}

pro_request pro_connect(const char *address, const pro_socket_options *options) {
    return at_endpoint(&connect_class.request, address, NULL, options);
}

pro_request pro_connect_to(const pro_address *address, const pro_socket_options *options) {
    return at_endpoint(&connect_class.request, NULL, address, options);
}

static void start_shutdown(pro_op *started) {
    op *self = op_of(started);
    if (self->request.handle->layered)
        pro__layer_shut_down(self);
    else if (!os_is_socket(&self->request.handle->io.descriptor))
        pro__op_end_native(self, -ENOTSOCK);
    else
        pro__op_end_native(
            self, backend_perform(self->loop->backend, call_describe(self, CALL_SHUTDOWN)));
}

pro_request pro_shutdown(pro_handle *socket) {
    static const core_class kind = {.request = {.name = "shutdown",
                                                .flags = PRO_CLASS_WRITES,
                                                .start = start_shutdown,
                                                .cancel = pro__call_cancel},
                                    .step = pro__call_step_once};
    return (pro_request){.kind = &kind.request, .handle = socket};
}
