/* A connection's fiber reads calls and gives each a child fiber. The call's deadline is that
 * child's, so it bounds the method, its wait for a pool and the reply. A lost connection cancels
 * the children in the same way. */
#include "server.h"

#include <stdlib.h>
#include <string.h>

typedef struct connection {
    rpc_server *server;
    rpc_transport transport;
    size_t calls;
} connection;

typedef struct call {
    connection *from;
    const rpc_method *method;
    rpc_frame frame;
    uint8_t *storage;
    rpc_invocation invocation;
} call;

static int reply(connection *to, const rpc_frame *call_frame, pro_result result) {
    rpc_frame frame = {
        .kind = RPC_REPLY, .id = call_frame->id, .trace = call_frame->trace, .error = result.error};
    if (!result.error && result.bytes > RPC_BODY_MAX) {
        frame.error = PRO_ETOOLONG;
    } else if (!result.error && result.type == PRO_VALUE_POINTER) {
        frame.body = result.pointer;
        frame.body_size = (size_t)result.bytes;
    }
    int error = rpc_send(&to->transport, &frame);
    pro_result_release(&result);
    return error;
}

static pro_result invoke_on_pool(pro_job *job, void *arg) {
    call *self = arg;
    self->invocation.job = job;
    return self->method->function(&self->invocation);
}

static pro_result invoke(call *self) {
    if (!self->method->pool)
        return self->method->function(&self->invocation);
    pro_result result = pro_await(pro_pool_run(self->method->pool, invoke_on_pool, self));
    bool rejected = result.error == PRO_EFULL || result.error == PRO_EDROPPED;
    return rejected && !self->invocation.job ? pro_result_of_error(RPC_EOVERLOAD) : result;
}

/* A send error is ignored: it means that the call has timed out or the connection has ended. */
static pro_result answer(void *arg) {
    call *self = arg;
    self->invocation = (rpc_invocation){.body = self->frame.body,
                                        .body_size = self->frame.body_size,
                                        .trace = self->frame.trace,
                                        .deadline = pro_fiber_deadline()};
    if (!pro_fiber_cancelled())
        reply(self->from, &self->frame, invoke(self));
    self->from->calls--;
    self->from->server->calls--;
    self->from->server->bytes -= self->frame.body_size;
    free(self->storage);
    free(self);
    return (pro_result){0};
}

static const rpc_method *find_method(const rpc_server *server, const rpc_frame *frame) {
    for (const rpc_method *each = server->methods; each->name; each++)
        if (strlen(each->name) == frame->method_size &&
            memcmp(each->name, frame->method, frame->method_size) == 0)
            return each;
    return NULL;
}

/* On success the call owns `storage`. */
static int start_call(connection *from, const rpc_frame *frame, uint8_t *storage) {
    rpc_server *server = from->server;
    const rpc_method *method = find_method(server, frame);
    if (!method)
        return RPC_EMETHOD;
    if (from->calls == RPC_CALLS_MAX || server->calls == RPC_SERVER_CALLS_MAX ||
        server->bytes + frame->body_size > RPC_SERVER_BYTES_MAX)
        return RPC_EOVERLOAD;

    call *self = malloc(sizeof *self);
    pro_fiber_options options = {.name = method->name,
                                 .timeout = frame->timeout_ms * PRO_MILLISECOND};
    if (!self || pro_spawn(pro_fiber_loop(), answer, self, &options, NULL)) {
        free(self);
        return RPC_EOVERLOAD;
    }
    *self = (call){.from = from, .method = method, .frame = *frame};
    self->storage = storage;
    from->calls++;
    server->calls++;
    server->bytes += frame->body_size;
    return 0;
}

/* Rejections are sent from the reading fiber, so the server stops reading from a client that does
 * not read its replies. */
static int receive_call(connection *self) {
    rpc_frame frame;
    uint8_t *storage;
    int error = rpc_receive(&self->transport, RPC_CALL, &frame, &storage);
    int rejection = error ? 0 : start_call(self, &frame, storage);
    if (error || rejection)
        free(storage);
    return rejection ? reply(self, &frame, pro_result_of_error(rejection)) : error;
}

static void free_connection(void *arg) {
    rpc_transport_close(&((connection *)arg)->transport);
    free(arg);
}

static int serve_connection(pro_handle *socket, void *server) {
    static const char key;
    connection *self = calloc(1, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    self->server = server;
    /* A fiber's local value, unlike its stack, lasts until its children have ended. */
    int error = pro_fiber_local_set(&key, self, free_connection);
    if (!error)
        error = rpc_transport_open(&self->transport, socket);
    while (!error)
        error = receive_call(self);
    return error;
}

pro_request rpc_serve(rpc_server *server, pro_handle *listener) {
    if (!server->options.connection_limit)
        server->options.connection_limit = RPC_CONNECTIONS_MAX;
    return pro_serve(listener, serve_connection, server, &server->options);
}
