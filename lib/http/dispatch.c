/* From a whole head, through the wrappers, to a route. */
#include "exchange.h"

enum {
    ALLOW_SIZE = 256
};

static void refuse_unrouted(pro_http_exchange *self, const route_node *routes) {
    char methods[ALLOW_SIZE];
    pro__http_router_methods(routes, self->path, methods, sizeof methods);
    if (*methods)
        pro_http_add_header(self, "Allow", methods);
    pro_http_reply_error(self, *methods ? 405 : 404);
}

static bool is_below(const char *path, const wrapper *guard) {
    size_t size = guard->prefix_size;
    return strncmp(path, guard->prefix, size) == 0 && (path[size] == '/' || !path[size]);
}

void pro_http_next(pro_http_exchange *exchange) {
    if (exchange->ended)
        return;
    exchange->owner++;
    while (exchange->next_wrapper) {
        const wrapper *current = exchange->next_wrapper;
        exchange->next_wrapper = current->next;
        if (is_below(exchange->path, current)) {
            current->handler(exchange, current->arg);
            return;
        }
    }
    const route *found = exchange->route;
    if (!found)
        refuse_unrouted(exchange, &exchange->connection->service->server->routes);
    else if (found->action.fiber)
        pro_http_spawn(exchange, found->action.fiber, found->action.arg);
    else
        found->action.handler(exchange, found->action.arg);
}

static bool split_path(pro_http_exchange *self) {
    size_t size = strlen(self->path) + 1;
    char *segments = pro_http_allocate(self, size);
    for (size_t i = 0; segments && i < size; i++)
        segments[i] = (char)(self->path[i] == '/' ? '\0' : self->path[i]);
    self->segments = segments;
    return segments;
}

/* These two return a status to refuse the request with, or 0. */

static int decode_path(pro_http_exchange *self, const char **path) {
    const char *encoded = pro__http_find_path(*path);
    if (!encoded) /* CONNECT, or OPTIONS for the whole server */
        return 405;
    char *decoded = pro_http_allocate(self, self->head.target.size + 2);
    *path = decoded;
    if (!decoded)
        return 503;
    if (pro__http_decode_path(encoded, decoded))
        return 0;
    self->path = "/";
    return 400;
}

static int find_route(pro_http_exchange *self, const pro_http_server *server) {
    const char *path = head_string(&self->head, self->head.target);
    int refusal = pro__http_is_plain_path(path) ? 0 : decode_path(self, &path);
    if (refusal)
        return refusal;
    if (self->body.size > server->options.body_limit && self->body.size != PRO_HTTP_UNKNOWN_SIZE)
        return 413;
    self->path = path;
    self->route =
        pro__http_router_find(&server->routes, head_string(&self->head, self->head.method), path);
    self->next_wrapper = server->wrappers;
    if (self->route && self->route->needs_segments && !split_path(self)) {
        self->route = NULL;
        return 503;
    }
    return 0;
}

void pro__http_dispatch(pro_http_exchange *self, int refusal) {
    const service *owner = self->connection->service;
    self->is_dispatched = true;
    self->references++;
    self->is_head = self->head.method.size == 4 &&
                    memcmp(head_string(&self->head, self->head.method), "HEAD", 4) == 0;
    /* The context may still be that of the connection's previous request. */
    if (pro_context_current(self->loop) != owner->context)
        pro_context_release(pro_context_swap(self->loop, pro_context_retain(owner->context)));
    if (!refusal)
        refusal = find_route(self, owner->server);
    if (!refusal) {
        pro_http_next(self);
        return;
    }
    self->closing_status = refusal == 405 ? 0 : refusal;
    if (self->connection->over_limit)
        pro_http_add_header(self, "Retry-After", "1");
    pro_http_reply_error(self, refusal);
}
