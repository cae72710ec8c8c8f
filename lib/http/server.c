#include "server.h"

#include "bytes.h"
#include "syntax.h"

#include <stdio.h>

enum {
    HEAD_LIMIT_MAX = 1024 * 1024,
    STREAM_LIMIT_MAX = 65536
};

#define OR_DEFAULT(field, value) ((field) = (field) ? (field) : (value))

static void fill_in_defaults(pro_http_options *options) {
    OR_DEFAULT(options->connection_limit, SIZE_MAX);
    OR_DEFAULT(options->refusal_limit, 1024);
    OR_DEFAULT(options->head_limit, 32 * 1024);
    OR_DEFAULT(options->target_limit, 8 * 1024);
    OR_DEFAULT(options->body_limit, UINT64_MAX);
    OR_DEFAULT(options->stream_limit, 100);
    OR_DEFAULT(options->head_timeout, 10 * PRO_SECOND);
    OR_DEFAULT(options->idle_timeout, 60 * PRO_SECOND);
    OR_DEFAULT(options->grace, 5 * PRO_SECOND);
}

/* What is wrong with the options, or NULL. */
static const char *find_fault(const pro_http_options *options) {
    if (options->head_limit > HEAD_LIMIT_MAX)
        return "head_limit is over 1 MiB";
    if (options->stream_limit > STREAM_LIMIT_MAX)
        return "stream_limit is over 65,536";
    if (options->stack_size > PRO_STACK_MAX)
        return "stack_size is over PRO_STACK_MAX";
    if (options->head_timeout < 0 || options->idle_timeout < 0)
        return "a timeout is negative";
    if (options->name && pro__http_value_size(options->name) > NAME_SIZE_MAX)
        return "name has a control character, or is longer than 256 bytes";
    return NULL;
}

static int explain(pro_reason *why, int error, const char *cause) {
    if (why)
        snprintf(why->text, sizeof why->text, "cannot create an HTTP server: %s", cause);
    return error;
}

int pro_http_server_create(pro_http_server **server, const pro_http_options *options,
                           pro_reason *why) {
    if (!server)
        return explain(why, PRO_EINVAL, "there is no place to store it");
    *server = NULL;
    pro_http_options chosen = options ? *options : (pro_http_options){0};
    fill_in_defaults(&chosen);
    const char *fault = find_fault(&chosen);
    if (fault)
        return explain(why, PRO_EINVAL, fault);
    if (chosen.tls && !pro__http_has_tls())
        return explain(why, PRO_ENOTSUP, "the library was built without TLS");
    pro_allocator allocator = pro__http_allocator(chosen.allocator);
    size_t name_size = chosen.name ? strlen(chosen.name) : 0;
    pro_http_server *self = allocator.allocate(allocator.state, sizeof *self + name_size);
    if (!self)
        return explain(why, PRO_ENOMEM, pro_strerror(PRO_ENOMEM));
    *self = (pro_http_server){
        .options = chosen, .name_size = name_size, .allocator = allocator, .references = 1};
    self->options.name = name_size ? memcpy(self + 1, chosen.name, name_size) : NULL;
    *server = self;
    return 0;
}

void pro_http_server_release(pro_http_server *server) {
    if (!server || atomic_fetch_sub(&server->references, 1) > 1)
        return;
    pro_allocator allocator = server->allocator;
    pro__http_router_clear(&server->routes, &allocator);
    for (wrapper *next, *current = server->wrappers; current; current = next) {
        next = current->next;
        allocator.release(allocator.state, current, sizeof *current + current->prefix_size);
    }
    allocator.release(allocator.state, server, sizeof *server + server->name_size);
}

static int remember(pro_http_server *server, int error, const char *kind, const char *pattern,
                    const char *form) {
    if (!error || server->error)
        return error;
    snprintf(server->why.text, sizeof server->why.text, "cannot add the %s '%.200s': %s", kind,
             pattern ? pattern : "",
             error == PRO_EINVAL   ? form
             : error == PRO_EEXIST ? "an earlier one matches the same requests"
                                   : pro_strerror(error));
    return server->error = error;
}

static int check_changeable(const pro_http_server *server) {
    return !server ? PRO_EINVAL : server->is_served ? PRO_EBUSY : 0;
}

static int add_route(pro_http_server *server, const char *pattern, route_action action) {
    int error = check_changeable(server);
    if (error)
        return error;
    error = pattern && (action.handler || action.fiber)
                ? pro__http_router_add(&server->routes, &server->allocator, pattern, action)
                : PRO_EINVAL;
    return remember(
        server, error, "route", pattern,
        "expected a handler, and a pattern like 'GET /users/{id}' or '/files/{path...}'");
}

int pro_http_route(pro_http_server *server, const char *pattern, pro_http_handler *handler,
                   void *arg) {
    return add_route(server, pattern, (route_action){.handler = handler, .arg = arg});
}

int pro_http_route_fiber(pro_http_server *server, const char *pattern, pro_http_fiber_fn *function,
                         void *arg) {
    return add_route(server, pattern, (route_action){.fiber = function, .arg = arg});
}

/* A prefix that no normalised path has would leave its routes unguarded, so it is an error. */
static bool is_valid_prefix(const char *prefix) {
    for (const char *next = prefix; *next == '/' && next[1];) {
        size_t size = strcspn(++next, "/");
        if (size <= 2 && strspn(next, ".") == size)
            return false;
        next += size;
    }
    return *prefix == '/' && !strpbrk(prefix, "{}*");
}

static int add_wrapper(pro_http_server *server, const char *prefix, pro_http_handler *handler,
                       void *arg) {
    if (!prefix || !handler || !is_valid_prefix(prefix))
        return PRO_EINVAL;
    size_t size = strlen(prefix);
    size -= prefix[size - 1] == '/';
    wrapper *added = server->allocator.allocate(server->allocator.state, sizeof *added + size);
    if (!added)
        return PRO_ENOMEM;
    *added = (wrapper){.handler = handler, .arg = arg, .prefix_size = size};
    memcpy(added->prefix, prefix, size);
    wrapper **last = &server->wrappers;
    while (*last)
        last = &(*last)->next;
    *last = added;
    return 0;
}

int pro_http_wrap(pro_http_server *server, const char *prefix, pro_http_handler *handler,
                  void *arg) {
    int error = check_changeable(server);
    return error ? error
                 : remember(server, add_wrapper(server, prefix, handler, arg), "wrapper", prefix,
                            "expected a handler, and a plain path like '/admin'");
}

int pro_http_server_check(const pro_http_server *server, pro_reason *why) {
    if (!server)
        return explain(why, PRO_EINVAL, "it is NULL");
    if (why)
        *why = server->why;
    return server->error;
}
