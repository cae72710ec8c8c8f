/* What a handler can ask about its request. */
#include "exchange.h"

const char *pro_http_method(const pro_http_exchange *exchange) {
    return head_string(&exchange->head, exchange->head.method);
}

const char *pro_http_target(const pro_http_exchange *exchange) {
    return head_string(&exchange->head, exchange->head.target);
}

const char *pro_http_version(const pro_http_exchange *exchange) {
    return exchange->head.version;
}

const char *pro_http_path(const pro_http_exchange *exchange) {
    return exchange->path;
}

const char *pro_http_param(const pro_http_exchange *exchange, const char *name) {
    if (!exchange->route)
        return NULL;
    bool is_rest;
    size_t offset = pro__http_route_parameter(exchange->route, exchange->path, name, &is_rest);
    return offset ? (is_rest ? exchange->path : exchange->segments) + offset : NULL;
}

pro_http_field pro_http_next_header(const pro_http_exchange *exchange, const char *name,
                                    size_t *position) {
    const request_head *head = &exchange->head;
    size_t size = name ? strlen(name) : 0;
    while (*position < head_count(head)) {
        const header *line = head_header(head, (*position)++);
        if (!name || header_is(head, line, name, size))
            return (pro_http_field){head_string(head, line->name), head_string(head, line->value)};
    }
    return (pro_http_field){0};
}

const char *pro_http_header(const pro_http_exchange *exchange, const char *name) {
    return pro_http_next_header(exchange, name, &(size_t){0}).value;
}

bool pro_http_header_has(const pro_http_exchange *exchange, const char *name, const char *token) {
    list_summary found = {0};
    size_t position = 0;
    for (const char *value; (value = pro_http_next_header(exchange, name, &position).value);)
        pro__http_search_list(&found, value, token);
    return found.matches;
}

pro_http_text pro_http_query(pro_http_exchange *exchange, const char *name) {
    const char *query = strchr(pro_http_target(exchange), '?');
    pro_http_text value = pro__http_find_parameter(query ? query + 1 : "", name);
    if (!value.data || strcspn(value.data, "%+&") >= value.size)
        return value;
    char *decoded = pro_http_allocate(exchange, value.size);
    if (decoded)
        return (pro_http_text){decoded, pro__http_decode_parameter(value, decoded)};
    exchange->reply.fault = PRO_ENOMEM;
    return (pro_http_text){0};
}

pro_http_text pro_http_cookie(const pro_http_exchange *exchange, const char *name) {
    pro_http_text found = {0};
    size_t position = 0;
    for (const char *value;
         !found.data && (value = pro_http_next_header(exchange, "cookie", &position).value);)
        found = pro__http_find_cookie(value, name);
    return found;
}

pro_loop *pro_http_loop(const pro_http_exchange *exchange) {
    return exchange->loop;
}

const pro_address *pro_http_peer(pro_http_exchange *exchange) {
    return pro__http_connection_peer(exchange->connection);
}

pro_handle *pro_http_socket(const pro_http_exchange *exchange) {
    return exchange->connection->socket;
}
