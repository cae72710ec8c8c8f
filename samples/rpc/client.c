/* A call is a promise in a table. One fiber reads the replies, and settles the promises by id. */
#include "client.h"

#include <stdlib.h>
#include <string.h>

typedef struct call {
    rpc_client *client; /* NULL once it has left the table */
    uint64_t id;
    pro_promise *promise;
    pro_future *reply;
    uint8_t frame[];
} call;

struct rpc_client {
    int references; /* the program and the reading fiber */
    int error;      /* why the connection ended, or 0 */
    pro_loop *loop;
    pro_handle *socket;
    rpc_transport transport;
    uint64_t last_id;
    size_t pending_count;
    call *pending[RPC_CALLS_MAX]; /* by id, modulo the size */
};

static void leave_table(call *self) {
    self->client->pending[self->id % RPC_CALLS_MAX] = NULL;
    self->client->pending_count--;
    self->client = NULL;
}

static void settle(call *self, pro_result result) {
    leave_table(self);
    if (pro_promise_settle(self->promise, result))
        pro_result_release(&result);
}

static void disconnect(rpc_client *client, int error) {
    if (client->error)
        return;
    client->error = error;
    for (size_t i = 0; i < RPC_CALLS_MAX; i++)
        if (client->pending[i])
            settle(client->pending[i], pro_result_of_error(error));
    rpc_transport_close(&client->transport);
    pro_handle_close(client->socket);
    pro_handle_release(client->socket);
}

static void release_client(rpc_client *client, int error) {
    disconnect(client, error);
    if (!--client->references)
        free(client);
}

static pro_result read_replies(void *arg) {
    rpc_client *client = arg;
    int error = 0;
    while (!error && !client->error) {
        rpc_frame reply;
        uint8_t *storage;
        error = rpc_receive(&client->transport, RPC_REPLY, &reply, &storage);
        call *answered = error ? NULL : client->pending[reply.id % RPC_CALLS_MAX];
        if (answered &&
            answered->id == reply.id) /* otherwise the call has timed out or was cancelled */
            settle(answered, reply.error ? pro_result_of_error(reply.error)
                                         : rpc_body(reply.body, reply.body_size));
        free(storage);
    }
    release_client(client,
                   error == RPC_EPROTOCOL || error == PRO_ETOOLONG ? RPC_EPROTOCOL : RPC_ELOST);
    return (pro_result){0};
}

int rpc_client_open(pro_handle *socket, rpc_client **client) {
    rpc_client *self = *client = calloc(1, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    self->loop = pro_handle_loop(socket);
    self->socket = pro_handle_retain(socket);
    pro_fiber_options options = {.name = "rpc replies", .detached = true, .background = true};
    int error = rpc_transport_open(&self->transport, socket);
    if (!error)
        error = pro_spawn(self->loop, read_replies, self, &options, NULL);
    self->references = error ? 1 : 2;
    if (error) {
        release_client(self, error);
        *client = NULL;
    }
    return error;
}

void rpc_client_close(rpc_client *client) {
    if (client)
        release_client(client, PRO_ECLOSED);
}

/* The steps of a call. */

static pro_future *await_reply(pro_result sent, void *arg) {
    (void)sent;
    return pro_future_retain(((call *)arg)->reply);
}

/* A timeout, cancel or lack of memory fails only this call. Any other write error ends the
 * connection. */
static pro_future *on_send_failed(pro_result sent, void *arg) {
    call *self = arg;
    bool stopped =
        sent.error == PRO_ETIMEDOUT || sent.error == PRO_ECANCELED || sent.error == PRO_ENOMEM;
    if (self->client && stopped)
        settle(self, sent);
    else if (self->client)
        disconnect(self->client, RPC_ELOST);
    return NULL;
}

static void free_call(void *arg) {
    call *self = arg;
    if (self->client)
        leave_table(self);
    pro_future_cancel(self->reply);
    pro_future_release(self->reply);
    pro_promise_release(self->promise);
    free(self);
}

static int check_request(const rpc_client *client, const rpc_request *request) {
    if (!*request->method || request->timeout > RPC_TIMEOUT_MAX_MS * PRO_MILLISECOND)
        return PRO_EINVAL;
    if (strlen(request->method) > RPC_METHOD_MAX || request->body_size > RPC_BODY_MAX)
        return PRO_ETOOLONG;
    if (request->timeout <= 0)
        return PRO_ETIMEDOUT;
    return client->pending_count == RPC_CALLS_MAX ? RPC_EOVERLOAD : client->error;
}

pro_future *rpc_call(rpc_client *client, const rpc_request *request) {
    int error = check_request(client, request);
    if (error)
        return pro_future_ready(client->loop, pro_result_of_error(error));
    while (client->pending[++client->last_id % RPC_CALLS_MAX])
        continue;
    /* Rounded up, so that the server never gives up before the client. */
    pro_time timeout_ms = (request->timeout + PRO_MILLISECOND - 1) / PRO_MILLISECOND;
    rpc_frame frame = {.kind = RPC_CALL,
                       .id = client->last_id,
                       .trace = request->trace,
                       .timeout_ms = (uint32_t)timeout_ms,
                       .method = request->method,
                       .method_size = strlen(request->method),
                       .body = request->body,
                       .body_size = request->body_size};
    size_t size = rpc_frame_size(&frame);
    call *self = malloc(sizeof *self + size);
    if (!self)
        return pro_future_ready(client->loop, pro_result_of_error(PRO_ENOMEM));
    self->client = client;
    self->id = frame.id;
    self->reply = pro_promise_create(client->loop, &self->promise);
    rpc_encode_frame(self->frame, &frame);
    client->pending[frame.id % RPC_CALLS_MAX] = self;
    client->pending_count++;

    pro_request send = pro_writer_write(client->transport.writer, self->frame, size);
    pro_future *sent = pro_recover(pro_async(client->loop, send), on_send_failed, self);
    pro_future *replied = pro_then(sent, await_reply, self);
    return pro_finally(pro_future_timeout(replied, request->timeout), free_call, self);
}
