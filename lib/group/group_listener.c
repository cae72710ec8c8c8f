/* Accepting on a group's listeners, and passing each connection to the loop that serves it. */
#include "group/group_listener.h"
#include "io/serve.h"

#include <proactor/future.h>

#define GRACE_AFTER_FAILURE (5 * PRO_SECOND)

typedef struct connection {
    group_listener *listener;
    loop_message message; /* to its loop, and at the end perhaps back to the listener's owner */
    pro_parcel parcel;    /* its socket, on the way there */
    pro_handle *socket;
    pro_op fiber;
} connection;

static void report(const listen_address *address, pro_loop *loop, int error) {
    pro__serve_report(loop, pro_result_of_error(error),
                      address->fiber ? address->options.on_error : NULL, address->arg);
}

/* The connection limit */

static void free_connection(connection *client) {
    allocator_give(&client->listener->address->group->allocator, client, sizeof *client);
}

/* If the listener has moved meanwhile, its new owner has already seen the lower count. */
static void on_below_limit(loop_message *message) {
    connection *client = CONTAINER_OF(message, connection, message);
    if (client->listener->owner == message->member->index && client->listener->at_limit)
        pro_cancel(&client->listener->accepting);
    free_connection(client);
}

static void end_connection(connection *client) {
    group_listener *listener = client->listener;
    size_t owner = listener->connections-- == listener->limit ? listener->owner : SIZE_MAX;
    client->message.run = on_below_limit;
    if (owner == SIZE_MAX || pro__member_send(listener->address->group, owner, &client->message))
        free_connection(client);
}

/* Connections */

static pro_result run_fiber(void *arg) {
    const connection *client = arg;
    const listen_address *address = client->listener->address;
    return (pro_result){.error = address->fiber(client->socket, address->arg)};
}

static void on_fiber_ended(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    pro_handle_release(client->socket);
    report(client->listener->address, pro_op_loop(op), result.error);
    end_connection(client);
}

static void serve(connection *client, const member *server, pro_handle *socket) {
    const listen_address *address = client->listener->address;
    if (address->handler) {
        end_connection(client);
        address->handler(socket, server->index, address->arg);
        return;
    }
    client->socket = socket;
    pro_fiber_options options = {.name = CONNECTION_FIBER_NAME,
                                 .stack_size = address->options.stack_size};
    pro_submit(server->loop, &client->fiber, pro_fiber_run(run_fiber, client, &options),
               on_fiber_ended, client);
}

static void distribute(connection *client, const member *sender);

static void unpack_and_serve(connection *client, const member *server) {
    pro_handle *socket;
    int error = pro_handle_unpack(server->loop, &client->parcel, &socket);
    if (error) {
        report(client->listener->address, server->loop, error);
        end_connection(client);
    } else {
        serve(client, server, socket);
    }
}

static void on_distributed(loop_message *message) {
    connection *client = CONTAINER_OF(message, connection, message);
    if (message->member->open)
        unpack_and_serve(client, message->member);
    else
        distribute(client, message->member);
}

/* Under the lock, so that the connection reaches its loop ahead of any drain. Once a drain has
 * begun, the sender serves it. */
static void distribute(connection *client, const member *sender) {
    pro_group *group = client->listener->address->group;
    client->message.run = on_distributed;
    pro__os_lock(&group->mutex);
    group_phase phase = group->phase;
    bool sent =
        phase == GROUP_RUNNING && !pro__member_send(group, PRO_LEAST_LOADED, &client->message);
    pro__os_unlock(&group->mutex);
    if (sent)
        return;
    if (phase == GROUP_DRAINING && sender->open) {
        unpack_and_serve(client, sender);
    } else {
        pro_parcel_discard(&client->parcel);
        end_connection(client);
    }
}

static void take_connection(group_listener *self, const member *owner, pro_handle *socket) {
    const listen_address *address = self->address;
    bool stays = !self->distributes && owner->open;
    if (stays && address->handler) {
        address->handler(socket, owner->index, address->arg);
        return;
    }
    connection *client = allocator_take(&address->group->allocator, sizeof *client);
    if (!client) {
        pro_handle_release(socket);
        report(address, owner->loop, PRO_ENOMEM);
        return;
    }
    *client = (connection){.listener = self};
    self->connections++;
    if (stays) {
        serve(client, owner, socket);
    } else {
        pro_handle_pack(socket, &client->parcel); /* it is idle, so this cannot fail */
        pro_handle_release(socket);
        distribute(client, owner);
    }
}

/* Listeners */

static void fail(group_listener *self, pro_loop *loop, int error) {
    pro_group *group = self->address->group;
    pro__listener_close(&self->socket);
    pro_loop_report_unseen_error(loop, (pro_result){.error = error}, "listener");
    if (--self->address->open_listeners == 0) {
        pro__group_note_error(group, error);
        pro_group_drain(group, GRACE_AFTER_FAILURE);
    }
}

/* Clients in the backlog move with the listener. Its new owner already has a listener, so it
 * distributes this one's connections among all members. */
static void move_or_close(group_listener *self) {
    self->distributes = true;
    if (self->address->group->phase == GROUP_RUNNING)
        pro__group_listener_send(self, PRO_LEAST_LOADED);
    else
        pro__listener_close(&self->socket);
}

static void announce_drain(const member *owner) {
    const pro_group_options *options = &owner->group->options;
    if (owner->draining && list_is_empty(&owner->listeners) && owner->open && options->on_drain)
        options->on_drain(owner->loop, owner->index, options->arg);
}

static pro_handler on_accepted;

static void accept_next(group_listener *self, member *owner, int last_error) {
    self->at_limit = self->connections >= self->limit;
    pro_submit(owner->loop, &self->accepting,
               pro__serve_next(self->handle, self->at_limit, last_error), on_accepted, owner);
}

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    group_listener *self = CONTAINER_OF(op, group_listener, accepting);
    member *owner = arg;
    int error = result.error;
    if (result.type == PRO_VALUE_HANDLE)
        take_connection(self, owner, result.handle);
    else if (error == PRO_ENOMEM)
        report(self->address, owner->loop, error);
    bool leaves = !owner->open || owner->draining;
    if (!leaves && (!error || error == PRO_ECANCELED || error == PRO_ENOMEM)) {
        accept_next(self, owner, error);
        return;
    }
    self->owner = SIZE_MAX;
    list_remove(&owner->listeners, &self->link);
    pro_handle_release(self->handle);
    if (leaves)
        move_or_close(self);
    else
        fail(self, owner->loop, error);
    announce_drain(owner);
}

static void on_listener_arrived(loop_message *message) {
    group_listener *self = CONTAINER_OF(message, group_listener, move);
    member *owner = message->member;
    if (!owner->open || owner->draining) {
        move_or_close(self);
        return;
    }
    int error = pro__listener_borrow(&self->socket, owner->loop, &self->handle);
    if (error) {
        fail(self, owner->loop, error);
        return;
    }
    self->owner = owner->index;
    list_append(&owner->listeners, &self->link);
    accept_next(self, owner, 0);
}

void pro__group_listener_send(group_listener *self, size_t index) {
    pro_group *group = self->address->group;
    self->move.run = on_listener_arrived;
    if (!pro__member_send(group, index, &self->move))
        return;
    self->distributes = true;
    if (pro__member_send(group, PRO_LEAST_LOADED, &self->move))
        pro__listener_close(&self->socket);
}

void pro__group_listeners_close(member *owner) {
    LIST_FOR_EACH (link, &owner->listeners)
        pro_cancel(&CONTAINER_OF(link, group_listener, link)->accepting);
    announce_drain(owner);
}
