/* Opening the sockets for an address. This runs on the caller's thread, so that it sees any error.
 */
#include "group/group_listener.h"

#include <string.h>

static size_t bytes_for(size_t listeners) {
    return sizeof(listen_address) + listeners * sizeof(group_listener);
}

/* The first socket shares its port only once it is bound. Otherwise a second copy of the server
 * would start without an error, and take half the clients. */
static int open_sockets(listen_address *self, pro_address *address) {
    pro_socket_options options = self->options.socket;
    pro_spread spread = self->options.spread;
    int error = pro__listener_open(&self->listeners[0].socket, address, &options);
    if (error)
        return error;
    self->open_listeners = 1;
    if (self->capacity == 1)
        return 0;

    error = pro__listener_share_port(&self->listeners[0].socket);
    if (error)
        return spread == PRO_SPREAD_DEFAULT ? 0 : error;
    options.reuse_port = true;
    while (!error && self->open_listeners < self->capacity) {
        error =
            pro__listener_open(&self->listeners[self->open_listeners].socket, address, &options);
        self->open_listeners += !error;
    }
    return error;
}

/* Under the lock, so that the listeners reach their members ahead of any drain. */
static int send_listeners(listen_address *self) {
    pro_group *group = self->group;
    size_t count = self->open_listeners;
    size_t limit = self->fiber ? self->options.connection_limit : 0;
    pro__os_lock(&group->mutex);
    bool running = group->phase == GROUP_RUNNING;
    if (running)
        list_append(&group->listen_addresses, &self->link);
    for (size_t i = 0; running && i < count; i++) {
        group_listener *each = &self->listeners[i];
        each->address = self;
        each->limit = limit ? (limit - 1) / count + 1 : SIZE_MAX;
        each->owner = SIZE_MAX;
        each->distributes = count < group->size;
        pro__group_listener_send(each, i);
    }
    pro__os_unlock(&group->mutex);
    return running ? 0 : PRO_ECLOSED;
}

/* What the caller asked for. One of `handler` and `fiber` is set, unless it passed NULL. */
typedef struct listen_args {
    pro_connection_fn *handler;
    pro_serve_fn *fiber;
    void *arg;
    const pro_group_listen_options *options;
} listen_args;

/* `can_share_port` says whether each member could have a socket of its own. */
static int create(pro_group *group, listen_args args, bool can_share_port,
                  listen_address **created) {
    pro_group_listen_options options = args.options ? *args.options : (pro_group_listen_options){0};
    int error = args.handler || args.fiber ? pro__group_check(group) : PRO_EINVAL;
    if (error)
        return error;
    if (options.socket.datagram || (unsigned)options.spread > PRO_SPREAD_HAND_OFF ||
        options.stack_size > PRO_STACK_MAX)
        return PRO_EINVAL;
    if (!can_share_port && options.spread == PRO_SPREAD_REUSE_PORT)
        return PRO_ENOTSUP;
    if (group->phase != GROUP_RUNNING)
        return PRO_ECLOSED;

    size_t capacity = can_share_port && options.spread != PRO_SPREAD_HAND_OFF ? group->size : 1;
    listen_address *self = allocator_take(&group->allocator, bytes_for(capacity));
    if (!self)
        return PRO_ENOMEM;
    memset(self, 0, bytes_for(capacity));
    self->group = group;
    self->handler = args.handler;
    self->fiber = args.fiber;
    self->arg = args.arg;
    self->options = options;
    self->capacity = capacity;
    *created = self;
    return 0;
}

/* `error` is that of opening the sockets. After any error they are closed, and `self` is freed. */
static int start_or_discard(listen_address *self, int error) {
    if (!error)
        error = send_listeners(self);
    if (!error)
        return 0;
    for (size_t i = 0; i < self->open_listeners; i++)
        pro__listener_close(&self->listeners[i].socket);
    allocator_give(&self->group->allocator, self, bytes_for(self->capacity));
    return error;
}

static int listen_on(pro_group *group, const pro_address *address, listen_args args,
                     pro_address *bound) {
    if (!address || pro_address_family(address) == PRO_FAMILY_NONE)
        return PRO_EINVAL;
    listen_address *self;
    int error = create(group, args, pro_address_family(address) != PRO_FAMILY_UNIX, &self);
    if (error)
        return error;
    pro_address actual = *address;
    error = start_or_discard(self, open_sockets(self, &actual));
    if (!error && bound)
        *bound = actual;
    return error;
}

static int listen_from(pro_group *group, pro_handle *listener, listen_args args) {
    listen_address *self;
    int error = create(group, args, false, &self);
    if (error)
        return error;
    error = pro__listener_duplicate(&self->listeners[0].socket, listener);
    self->open_listeners = !error;
    return start_or_discard(self, error);
}

int pro_group_listen(pro_group *group, const pro_address *address, pro_connection_fn *function,
                     void *arg, const pro_group_listen_options *options, pro_address *bound) {
    return listen_on(group, address, (listen_args){function, NULL, arg, options}, bound);
}

int pro_group_serve(pro_group *group, const pro_address *address, pro_serve_fn *function, void *arg,
                    const pro_group_listen_options *options, pro_address *bound) {
    return listen_on(group, address, (listen_args){NULL, function, arg, options}, bound);
}

int pro_group_listen_from(pro_group *group, pro_handle *listener, pro_connection_fn *function,
                          void *arg, const pro_group_listen_options *options) {
    return listen_from(group, listener, (listen_args){function, NULL, arg, options});
}

int pro_group_serve_from(pro_group *group, pro_handle *listener, pro_serve_fn *function, void *arg,
                         const pro_group_listen_options *options) {
    return listen_from(group, listener, (listen_args){NULL, function, arg, options});
}

void pro__listen_addresses_free(pro_group *group) {
    for (list_link *link; (link = list_pop(&group->listen_addresses));) {
        listen_address *each = CONTAINER_OF(link, listen_address, link);
        allocator_give(&group->allocator, each, bytes_for(each->capacity));
    }
}
