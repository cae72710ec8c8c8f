/* Accepting on a group's listeners, and taking each connection to the loop that serves it. */
#include "group/door.h"
#include "io/serve.h"

#include <proactor/future.h>

#define GRACE_AFTER_FAILURE (5 * PRO_SECOND)

typedef struct connection {
    door *door;
    errand trip;       /* to its loop, and at the end perhaps back to the door */
    pro_parcel parcel; /* its socket, on the way there */
    pro_handle *socket;
    pro_op fiber;
} connection;

static void report(const service *served, pro_loop *loop, int error) {
    pro__serve_report(loop, pro_result_of_error(error),
                      served->fiber ? served->options.on_error : NULL, served->arg);
}

/* The connection limit */

static void free_connection(connection *client) {
    allocator_give(&client->door->service->group->allocator, client, sizeof *client);
}

/* If the door has moved meanwhile, its new host looked at the count when it came. */
static void on_room_again(errand *arrived) {
    connection *client = CONTAINER_OF(arrived, connection, trip);
    if (client->door->host == arrived->member->index && client->door->at_limit)
        pro_cancel(&client->door->accepting);
    free_connection(client);
}

static void retire(connection *client) {
    door *entrance = client->door;
    size_t host = entrance->connections-- == entrance->limit ? entrance->host : SIZE_MAX;
    client->trip.run = on_room_again;
    if (host == SIZE_MAX || pro__member_send(entrance->service->group, host, &client->trip))
        free_connection(client);
}

/* Connections */

static pro_result run_fiber(void *arg) {
    const connection *client = arg;
    const service *served = client->door->service;
    return (pro_result){.error = served->fiber(client->socket, served->arg)};
}

static void on_fiber_ended(pro_op *op, pro_result result, void *arg) {
    connection *client = arg;
    pro_handle_release(client->socket);
    report(client->door->service, pro_op_loop(op), result.error);
    retire(client);
}

static void serve(connection *client, const member *host, pro_handle *socket) {
    const service *served = client->door->service;
    if (served->handler) {
        retire(client);
        served->handler(socket, host->index, served->arg);
        return;
    }
    client->socket = socket;
    pro_fiber_options options = {.name = CONNECTION_FIBER_NAME,
                                 .stack_size = served->options.stack_size};
    pro_submit(host->loop, &client->fiber, pro_fiber_run(run_fiber, client, &options),
               on_fiber_ended, client);
}

static void hand_off(connection *client, const member *sender);

static void unpack_and_serve(connection *client, const member *host) {
    pro_handle *socket;
    int error = pro_handle_unpack(host->loop, &client->parcel, &socket);
    if (error) {
        report(client->door->service, host->loop, error);
        retire(client);
    } else {
        serve(client, host, socket);
    }
}

static void on_handed_off(errand *arrived) {
    connection *client = CONTAINER_OF(arrived, connection, trip);
    if (arrived->member->open)
        unpack_and_serve(client, arrived->member);
    else
        hand_off(client, arrived->member);
}

/* Under the lock, so that the connection reaches its loop ahead of any drain. Once a drain has
 * begun, the sender serves it. */
static void hand_off(connection *client, const member *sender) {
    pro_group *group = client->door->service->group;
    client->trip.run = on_handed_off;
    pro__os_lock(&group->mutex);
    group_phase phase = group->phase;
    bool sent = phase == GROUP_RUNNING && !pro__member_send(group, PRO_LEAST_LOADED, &client->trip);
    pro__os_unlock(&group->mutex);
    if (sent)
        return;
    if (phase == GROUP_DRAINING && sender->open) {
        unpack_and_serve(client, sender);
    } else {
        pro_parcel_discard(&client->parcel);
        retire(client);
    }
}

static void admit(door *self, const member *host, pro_handle *socket) {
    const service *served = self->service;
    bool stays = !self->hands_off && host->open;
    if (stays && served->handler) {
        served->handler(socket, host->index, served->arg);
        return;
    }
    connection *client = allocator_take(&served->group->allocator, sizeof *client);
    if (!client) {
        pro_handle_release(socket);
        report(served, host->loop, PRO_ENOMEM);
        return;
    }
    *client = (connection){.door = self};
    self->connections++;
    if (stays) {
        serve(client, host, socket);
    } else {
        pro_handle_pack(socket, &client->parcel); /* it is idle, so this cannot fail */
        pro_handle_release(socket);
        hand_off(client, host);
    }
}

/* Doors */

static void fail(door *self, pro_loop *loop, int error) {
    pro_group *group = self->service->group;
    pro__listener_close(&self->socket);
    pro_loop_report_unseen_error(loop, (pro_result){.error = error}, "listener");
    if (--self->service->doors_working == 0) {
        pro__group_note_error(group, error);
        pro_group_drain(group, GRACE_AFTER_FAILURE);
    }
}

/* The clients that wait in its backlog move with it. Its new host has a door of its own, so it
 * shares this one's connections with the other loops. */
static void move_on(door *self) {
    self->hands_off = true;
    if (self->service->group->phase == GROUP_RUNNING)
        pro__door_send(self, PRO_LEAST_LOADED);
    else
        pro__listener_close(&self->socket);
}

static pro_handler on_accepted;

static void accept_next(door *self, member *host, int last_error) {
    self->at_limit = self->connections >= self->limit;
    pro_submit(host->loop, &self->accepting,
               pro__serve_next(self->listener, self->at_limit, last_error), on_accepted, host);
}

static void on_accepted(pro_op *op, pro_result result, void *arg) {
    door *self = CONTAINER_OF(op, door, accepting);
    member *host = arg;
    int error = result.error;
    if (result.type == PRO_VALUE_HANDLE)
        admit(self, host, result.handle);
    else if (error == PRO_ENOMEM)
        report(self->service, host->loop, error);
    bool leaves = !host->open || host->draining;
    if (!leaves && (!error || error == PRO_ECANCELED || error == PRO_ENOMEM)) {
        accept_next(self, host, error);
        return;
    }
    self->host = SIZE_MAX;
    list_remove(&host->doors, &self->link);
    pro_handle_release(self->listener);
    if (leaves)
        move_on(self);
    else
        fail(self, host->loop, error);
    pro__member_announce_drain(host);
}

static void on_moved_in(errand *arrived) {
    door *self = CONTAINER_OF(arrived, door, move);
    member *host = arrived->member;
    if (!host->open || host->draining) {
        move_on(self);
        return;
    }
    int error = pro__listener_borrow(&self->socket, host->loop, &self->listener);
    if (error) {
        fail(self, host->loop, error);
        return;
    }
    self->host = host->index;
    list_append(&host->doors, &self->link);
    accept_next(self, host, 0);
}

void pro__door_send(door *self, size_t index) {
    pro_group *group = self->service->group;
    self->move.run = on_moved_in;
    if (!pro__member_send(group, index, &self->move))
        return;
    self->hands_off = true;
    if (pro__member_send(group, PRO_LEAST_LOADED, &self->move))
        pro__listener_close(&self->socket);
}

void pro__doors_close(member *self) {
    LIST_FOR_EACH (link, &self->doors)
        pro_cancel(&CONTAINER_OF(link, door, link)->accepting);
}
