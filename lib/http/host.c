/* The Host header, and the authority of a target. */
#include "syntax.h"

#include <string.h>

enum {
    IPV6_GROUPS = 8
};

static size_t count_digits(const char *next, int base) {
    size_t count = 0;
    while (base == 16 ? hex_value(next[count]) >= 0 : is_digit(next[count]))
        count++;
    return count;
}

/* Each of these returns where its part ends, or NULL if the part is malformed. */

static const char *skip_name(const char *start) {
    const char *next = skip_in(start, IN_HOST_NAME);
    while (*next == '%' && hex_value(next[1]) >= 0 && hex_value(next[2]) >= 0)
        next = skip_in(next + 1, IN_HOST_NAME);
    return next > start ? next : NULL;
}

static const char *skip_ipv4(const char *next) {
    for (int part = 0; part < 4; part++) {
        if (part && *next++ != '.')
            return NULL;
        size_t size = count_digits(next, 10);
        if (!size || size > 3 || (size > 1 && *next == '0') ||
            (size == 3 && memcmp(next, "255", 3) > 0))
            return NULL;
        next += size;
    }
    return next;
}

static bool ends_ipv6(char next) {
    return next == ']' || next == '%';
}

static const char *skip_ipv6(const char *next) {
    bool has_gap = false;
    int groups = 0;
    while (!ends_ipv6(*next)) {
        if (next[0] == ':' && next[1] == ':' && !has_gap) {
            has_gap = true;
            next += 2;
            if (ends_ipv6(*next))
                break;
        } else if (groups && *next++ != ':') {
            return NULL;
        }
        size_t size = count_digits(next, 16);
        if (next[size] == '.') {
            next = skip_ipv4(next);
            groups += 2;
            break;
        }
        if (!size || size > 4)
            return NULL;
        next += size;
        groups++;
    }
    return (has_gap ? groups < IPV6_GROUPS : groups == IPV6_GROUPS) ? next : NULL;
}

/* A client should leave the zone out, but some send it, with its % escaped or not. */
static const char *skip_ipv6_and_zone(const char *next) {
    next = skip_ipv6(next);
    return next && *next == '%' ? skip_name(next + 1) : next;
}

/* Skips what follows the "v" of an IPvFuture address. */
static const char *skip_future_address(const char *next) {
    size_t size = count_digits(next, 16);
    if (!size || next[size] != '.')
        return NULL;
    const char *start = next + size + 1;
    for (next = start; is_in(*next, IN_HOST_NAME) || *next == ':';)
        next++;
    return next > start ? next : NULL;
}

static const char *skip_host(const char *next) {
    if (*next != '[')
        return skip_name(next);
    next = next[1] == 'v' || next[1] == 'V' ? skip_future_address(next + 2)
                                            : skip_ipv6_and_zone(next + 1);
    return next && *next == ']' ? next + 1 : NULL;
}

bool pro__http_host_is_valid(const char *string, size_t size, bool needs_port) {
    const char *next = skip_host(string);
    if (!next)
        return false;
    size_t port_size = *next == ':' ? count_digits(++next, 10) : 0;
    return next + port_size == string + size && (port_size || !needs_port);
}
