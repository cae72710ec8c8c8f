/* Services for connections that were accepted elsewhere, as by a group. A loop keeps a list of
 * them, and each lasts while it has connections or waits for its group to drain. */
#include "connection.h"

static const pro_extension attached_services = {.size = sizeof(list)};

static void on_idle(service *idle) {
    list_remove(idle->owner, &idle->link);
    pro__http_service_destroy(idle);
}

/* A service that lacks the memory to wait would miss the drain. So it stops now, and the next
 * connection gets a new one. */
static void on_draining(pro_op *op, pro_result result, void *arg) {
    (void)op;
    if (!result.error || result.error == PRO_ENOMEM)
        pro__http_service_stop(arg, PRO_FOREVER); /* the group has its own grace period */
    pro__http_service_check_idle(arg);
}

static service *find_running(const list *services, const pro_http_server *server) {
    for (list_link *link = services->first; link; link = link->next) {
        service *current = CONTAINER_OF(link, service, link);
        if (current->server == server && !current->stopping)
            return current;
    }
    return NULL;
}

static int find_or_create(service **found, pro_http_server *server, pro_loop *loop) {
    if (pro_loop_state_of(loop) != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    list *services = pro_loop_extension(loop, &attached_services);
    if (!services)
        return PRO_ENOMEM;
    if ((*found = find_running(services, server)))
        return 0;
    int error = pro__http_service_create(found, server, loop);
    if (error)
        return error;
    service *created = *found;
    created->on_idle = on_idle;
    created->owner = services;
    list_append(services, &created->link);
    if (pro_group_of(loop))
        pro_submit(loop, &created->owner_op, pro_background(pro_group_draining(pro_group_of(loop))),
                   on_draining, created);
    return 0;
}

int pro_http_attach(pro_http_server *server, pro_handle *socket) {
    service *owner;
    int error = socket ? find_or_create(&owner, server, pro_handle_loop(socket)) : PRO_EINVAL;
    if (error) {
        pro_handle_release(socket);
        return error;
    }
    error = pro__http_connection_start(owner, socket);
    pro__http_service_check_idle(owner);
    return error;
}

void pro_http_stop(pro_http_server *server, pro_loop *loop, pro_time grace) {
    const list *services = loop ? pro_loop_extension(loop, &attached_services) : NULL;
    service *running = services ? find_running(services, server) : NULL;
    if (!running)
        return;
    pro__http_service_stop(running, grace);
    pro_cancel(&running->owner_op);
}

static void on_connection(pro_handle *socket, size_t index, void *server) {
    (void)index;
    pro_http_attach(server, socket);
}

int pro_http_listen(pro_group *group, const pro_address *address, pro_http_server *server,
                    const pro_group_listen_options *options, pro_address *bound) {
    int error = pro_http_server_check(server, NULL);
    if (error)
        return error;
    pro_group_listen_options chosen = options ? *options : (pro_group_listen_options){0};
    chosen.socket.no_delay = true;
    server->is_served = true;
    return pro_group_listen(group, address, on_connection, server, &chosen, bound);
}
