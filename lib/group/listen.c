/* Opening a service's sockets. That happens on the caller's thread, so that it sees any error. */
#include "group/door.h"

#include <string.h>

static size_t bytes_for(size_t doors) {
    return sizeof(service) + doors * sizeof(door);
}

/* The first socket shares its port only once it is bound. Otherwise a second copy of the server
 * would start without a word, and take half the clients. */
static int open_doors(service *self, pro_address *address) {
    pro_socket_options options = self->options.socket;
    pro_spread spread = self->options.spread;
    int error = pro__listener_open(&self->doors[0].socket, address, &options);
    if (error)
        return error;
    self->doors_working = 1;
    if (self->door_room == 1)
        return 0;

    error = pro__listener_share_port(&self->doors[0].socket);
    if (error)
        return spread == PRO_SPREAD_DEFAULT ? 0 : error;
    options.reuse_port = true;
    while (!error && self->doors_working < self->door_room) {
        error = pro__listener_open(&self->doors[self->doors_working].socket, address, &options);
        self->doors_working += !error;
    }
    return error;
}

/* Under the lock, so that the doors reach their members ahead of any drain. */
static int send_doors(service *self) {
    pro_group *group = self->group;
    size_t count = self->doors_working;
    size_t limit = self->fiber ? self->options.connection_limit : 0;
    pro__os_lock(&group->mutex);
    bool running = group->phase == GROUP_RUNNING;
    if (running)
        list_append(&group->services, &self->link);
    for (size_t i = 0; running && i < count; i++) {
        door *each = &self->doors[i];
        each->service = self;
        each->limit = limit ? (limit - 1) / count + 1 : SIZE_MAX;
        each->host = SIZE_MAX;
        each->hands_off = count < group->size;
        pro__door_send(each, i);
    }
    pro__os_unlock(&group->mutex);
    return running ? 0 : PRO_ECLOSED;
}

static int check_arguments(const pro_address *address, const pro_group_listen_options *options) {
    if (!address || pro_address_family(address) == PRO_FAMILY_NONE || options->socket.datagram ||
        (unsigned)options->spread > PRO_SPREAD_HAND_OFF || options->stack_size > PRO_STACK_MAX)
        return PRO_EINVAL;
    bool local = pro_address_family(address) == PRO_FAMILY_UNIX;
    return local && options->spread == PRO_SPREAD_REUSE_PORT ? PRO_ENOTSUP : 0;
}

static int open_service(pro_group *group, const pro_address *address, pro_connection_fn *handler,
                        pro_serve_fn *fiber, void *arg, const pro_group_listen_options *given,
                        pro_address *bound) {
    pro_group_listen_options options = given ? *given : (pro_group_listen_options){0};
    int error = handler || fiber ? pro__group_check(group) : PRO_EINVAL;
    if (!error)
        error = check_arguments(address, &options);
    if (!error && group->phase != GROUP_RUNNING)
        error = PRO_ECLOSED;
    if (error)
        return error;

    bool one_door =
        options.spread == PRO_SPREAD_HAND_OFF || pro_address_family(address) == PRO_FAMILY_UNIX;
    size_t room = one_door ? 1 : group->size;
    service *self = allocator_take(&group->allocator, bytes_for(room));
    if (!self)
        return PRO_ENOMEM;
    memset(self, 0, bytes_for(room));
    self->group = group;
    self->handler = handler;
    self->fiber = fiber;
    self->arg = arg;
    self->options = options;
    self->door_room = room;

    pro_address actual = *address;
    error = open_doors(self, &actual);
    if (!error)
        error = send_doors(self);
    if (error) {
        for (size_t i = 0; i < self->doors_working; i++)
            pro__listener_close(&self->doors[i].socket);
        allocator_give(&group->allocator, self, bytes_for(room));
    } else if (bound) {
        *bound = actual;
    }
    return error;
}

int pro_group_listen(pro_group *group, const pro_address *address, pro_connection_fn *function,
                     void *arg, const pro_group_listen_options *options, pro_address *bound) {
    return open_service(group, address, function, NULL, arg, options, bound);
}

int pro_group_serve(pro_group *group, const pro_address *address, pro_serve_fn *function, void *arg,
                    const pro_group_listen_options *options, pro_address *bound) {
    return open_service(group, address, NULL, function, arg, options, bound);
}

void pro__services_free(pro_group *group) {
    for (list_link *link; (link = list_pop(&group->services));) {
        service *each = CONTAINER_OF(link, service, link);
        allocator_give(&group->allocator, each, bytes_for(each->door_room));
    }
}
