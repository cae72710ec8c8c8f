#include "router.h"

#include "bytes.h"
#include "syntax.h"

#include <stdio.h>

#define REST_SUFFIX "...}"

/* ---- Patterns ---- */

typedef enum segment_kind {
    SEGMENT_LITERAL,
    SEGMENT_PARAMETER,
    SEGMENT_REST,
    SEGMENT_MALFORMED
} segment_kind;

typedef struct segment {
    segment_kind kind;
    pro_http_text text; /* the literal, or the parameter's name */
    const char *next;   /* the following segment, or NULL */
} segment;

static size_t segment_size(const char *start) {
    size_t size = (size_t)(skip_in(start, IN_SEGMENT) - start);
    while (start[size] && start[size] != '/')
        size++;
    return size;
}

static segment read_segment(const char *start) {
    size_t size = segment_size(start);
    segment read = {SEGMENT_MALFORMED, {start, size}, start[size] ? start + size + 1 : NULL};
    if (*start != '{') {
        /* No normalised path has an empty segment before its end, or one of dots. */
        bool can_match = size ? size > 2 || strspn(start, ".") < size : !read.next;
        if (can_match && strcspn(start, "{}") >= size)
            read.kind = SEGMENT_LITERAL;
        return read;
    }
    const char *end = start + 1;
    while (is_alphanumeric(*end) || *end == '_')
        end++;
    read.text = (pro_http_text){start + 1, (size_t)(end - start - 1)};
    if (read.text.size && *end == '}' && end + 1 == start + size)
        read.kind = SEGMENT_PARAMETER;
    else if (read.text.size && strcmp(end, REST_SUFFIX) == 0)
        read.kind = SEGMENT_REST;
    return read;
}

static bool is_parameter(segment part, pro_http_text name) {
    return part.kind != SEGMENT_LITERAL && part.text.size == name.size &&
           memcmp(part.text.data, name.data, name.size) == 0;
}

static bool is_valid_path(const char *path) {
    if (*path != '/')
        return false;
    for (const char *next = path + 1; next;) {
        segment part = read_segment(next);
        if (part.kind == SEGMENT_MALFORMED)
            return false;
        next = part.next;
        for (const char *later = next; later && part.kind != SEGMENT_LITERAL;
             later = read_segment(later).next)
            if (is_parameter(read_segment(later), part.text))
                return false;
    }
    return true;
}

static bool names_rest(const char *parameter, const char *name) {
    for (parameter++; *parameter != '.' && *parameter == *name; parameter++)
        name++;
    return *parameter == '.' && !*name;
}

size_t pro__http_route_parameter(const route *matched, const char *path, const char *name,
                                 bool *is_rest) {
    if (!matched->needs_segments) {
        *is_rest = true;
        return matched->rest_offset && names_rest(matched->path + matched->rest_offset, name)
                   ? matched->rest_offset
                   : 0;
    }
    size_t offset = 1;
    for (const char *next = matched->path + 1; next; offset += segment_size(path + offset) + 1) {
        segment part = read_segment(next);
        *is_rest = part.kind == SEGMENT_REST;
        if (is_parameter(part, (pro_http_text){name, strlen(name)}))
            return offset;
        next = part.next;
    }
    return 0;
}

/* ---- The tree ---- */

/* Segments and methods are too short to repay a call of memcmp or strcmp. */
static inline int compare_bytes(const char *first, const char *second, size_t size) {
    size_t i = 0;
    for (; size - i >= sizeof(uint64_t) && memcmp(first + i, second + i, sizeof(uint64_t)) == 0;)
        i += sizeof(uint64_t);
    while (i < size && first[i] == second[i])
        i++;
    return i < size ? first[i] - second[i] : 0;
}

static inline bool is_same_string(const char *first, const char *second) {
    while (*first && *first == *second)
        first++, second++;
    return *first == *second;
}

/* Returns the child for a literal segment, or NULL. `index` gets its place in the order. */
static inline route_node *find_literal(const route_node *node, pro_http_text text, size_t *index) {
    size_t low = 0;
    for (size_t high = node->literal_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        route_node *child = node->literals[middle];
        int order = text.size == child->segment_size
                        ? compare_bytes(text.data, child->segment, text.size)
                    : text.size < child->segment_size ? -1
                                                      : 1;
        if (!order)
            return child;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    *index = low;
    return NULL;
}

static route_node *create_node(const pro_allocator *allocator, pro_http_text text) {
    route_node *node = allocator->allocate(allocator->state, sizeof *node + text.size);
    if (node)
        *node = (route_node){.segment = memcpy(node + 1, text.data, text.size),
                             .segment_size = text.size};
    return node;
}

static void free_literals(const route_node *node, const pro_allocator *allocator) {
    if (node->literals)
        allocator->release(allocator->state, node->literals,
                           node->literal_capacity * sizeof(route_node *));
}

static bool make_room_for_literal(route_node *node, const pro_allocator *allocator) {
    if (node->literal_count < node->literal_capacity)
        return true;
    size_t capacity = 2 * node->literal_capacity + 2;
    route_node **grown = allocator->allocate(allocator->state, capacity * sizeof(route_node *));
    if (!grown)
        return false;
    for (size_t i = 0; i < node->literal_count; i++)
        grown[i] = node->literals[i];
    free_literals(node, allocator);
    node->literals = grown;
    node->literal_capacity = capacity;
    return true;
}

/* NULL if memory ran out. */
static route_node *child_for(route_node *node, const pro_allocator *allocator, segment part) {
    if (part.kind == SEGMENT_PARAMETER) {
        if (!node->parameter)
            node->parameter = create_node(allocator, (pro_http_text){"", 0});
        return node->parameter;
    }
    size_t index;
    route_node *child = find_literal(node, part.text, &index);
    if (child || !make_room_for_literal(node, allocator) ||
        !(child = create_node(allocator, part.text)))
        return child;
    for (size_t i = node->literal_count++; i > index; i--)
        node->literals[i] = node->literals[i - 1];
    return node->literals[index] = child;
}

/* The list of routes that a pattern's path belongs in. NULL if memory ran out. */
static route **place_for(route_node *node, const pro_allocator *allocator, const char *path) {
    for (const char *next = path + 1; next && node;) {
        segment part = read_segment(next);
        if (part.kind == SEGMENT_REST)
            return &node->rest_routes;
        node = child_for(node, allocator, part);
        next = part.next;
    }
    return node ? &node->routes : NULL;
}

int pro__http_router_add(route_node *root, const pro_allocator *allocator, const char *pattern,
                         route_action action) {
    size_t method_size = (size_t)(skip_in(pattern, IN_METHOD) - pattern);
    const char *path = pattern + method_size + (method_size && pattern[method_size] == ' ');
    if ((method_size && path[-1] != ' ') || !is_valid_path(path))
        return PRO_EINVAL;
    route **place = place_for(root, allocator, path);
    if (!place)
        return PRO_ENOMEM;
    for (; *place; place = &(*place)->next)
        if (strlen((*place)->method) == method_size &&
            memcmp((*place)->method, pattern, method_size) == 0)
            return PRO_EEXIST;
    size_t path_size = strlen(path) + 1;
    size_t size = sizeof(route) + method_size + 1 + path_size;
    route *added = allocator->allocate(allocator->state, size);
    if (!added)
        return PRO_ENOMEM;
    const char *first = strchr(path, '{');
    bool is_rest = first && read_segment(first).kind == SEGMENT_REST;
    *added = (route){.action = action,
                     .needs_segments = first && !is_rest,
                     .rest_offset = is_rest ? (size_t)(first - path) : 0,
                     .size = size};
    memcpy(added->method, pattern, method_size);
    added->method[method_size] = '\0';
    added->path = memcpy(added->method + method_size + 1, path, path_size);
    *place = added;
    return 0;
}

static void free_routes(route *routes, const pro_allocator *allocator) {
    for (route *next; routes; routes = next) {
        next = routes->next;
        allocator->release(allocator->state, routes, routes->size);
    }
}

static void free_node(route_node *node, const pro_allocator *allocator) {
    pro__http_router_clear(node, allocator);
    allocator->release(allocator->state, node, sizeof *node + node->segment_size);
}

void pro__http_router_clear(route_node *root, const pro_allocator *allocator) {
    for (size_t i = 0; i < root->literal_count; i++)
        free_node(root->literals[i], allocator);
    free_literals(root, allocator);
    if (root->parameter)
        free_node(root->parameter, allocator);
    free_routes(root->routes, allocator);
    free_routes(root->rest_routes, allocator);
}

/* ---- Matching ---- */

/* Picks one of the routes that match a path equally well, or NULL to go on to worse ones. */
typedef const route *route_chooser(const route *routes, const void *arg);

/* `rest` is what follows the slash after `node`'s segment. */
static const route *match(const route_node *node, const char *rest, route_chooser *choose,
                          const void *arg) {
    if (!node->literal_count && !node->parameter)
        return choose(node->rest_routes, arg);
    size_t size = segment_size(rest), unused;
    const route_node *children[] = {find_literal(node, (pro_http_text){rest, size}, &unused),
                                    size ? node->parameter : NULL};
    for (size_t i = 0; i < 2; i++) {
        const route *found = !children[i] ? NULL
                             : rest[size] ? match(children[i], rest + size + 1, choose, arg)
                                          : choose(children[i]->routes, arg);
        if (found)
            return found;
    }
    return choose(node->rest_routes, arg);
}

static const route *choose_by_method(const route *routes, const void *method) {
    const route *second_best = NULL;
    for (; routes; routes = routes->next) {
        if (is_same_string(routes->method, method))
            return routes;
        if (*routes->method ? strcmp(routes->method, "GET") == 0 && strcmp(method, "HEAD") == 0
                            : !second_best)
            second_best = routes;
    }
    return second_best;
}

const route *pro__http_router_find(const route_node *root, const char *method, const char *path) {
    return match(root, path + 1, choose_by_method, method);
}

static void list_method(const pro_iovec *methods, const char *method) {
    char *text = methods->data;
    list_summary listed = {0};
    pro__http_search_list(&listed, text, method);
    size_t size = strlen(text);
    if (!listed.matches && size + LITERAL_SIZE(", ") + strlen(method) < methods->size)
        snprintf(text + size, methods->size - size, "%s%s", size ? ", " : "", method);
}

static const route *list_methods(const route *routes, const void *methods) {
    for (; routes; routes = routes->next) {
        list_method(methods, routes->method);
        if (strcmp(routes->method, "GET") == 0)
            list_method(methods, "HEAD");
    }
    return NULL;
}

void pro__http_router_methods(const route_node *root, const char *path, char *methods,
                              size_t size) {
    *methods = '\0';
    match(root, path + 1, list_methods, &(pro_iovec){methods, size});
}
