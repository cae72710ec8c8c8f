/* Socket addresses, to and from text. The backend knows the names of network interfaces. */
#include "backend/backend.h"
#include "os/address.h"

#include <proactor/error.h>

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define UNIX_PREFIX "unix:"
#define UNIX_PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

static int store(pro_address *address, const native_address *native, size_t size) {
    memcpy(address->native, native, size);
    address->size = (uint32_t)size;
    return 0;
}

/* Digits alone: strtoul would also take spaces and a sign. */
static bool parse_number(const char *text, uint32_t most, uint32_t *number) {
    if (!*text || text[strspn(text, "0123456789")])
        return false;
    unsigned long long value = strtoull(text, NULL, 10);
    *number = (uint32_t)value;
    return value <= most;
}

static int parse_unix(pro_address *address, const char *path) {
    native_address native = {.local = {.sun_family = AF_UNIX}};
    size_t size = strlen(path);
    if (!size)
        return PRO_EADDRESS;
    if (size >= sizeof native.local.sun_path)
        return PRO_ENAMETOOLONG;
    memcpy(native.local.sun_path, path, size);
    /* An abstract name starts with a zero byte and has no terminator. */
    bool abstract = path[0] == '@';
    if (abstract)
        native.local.sun_path[0] = '\0';
    return store(address, &native, UNIX_PATH_OFFSET + size + !abstract);
}

static int parse_ipv6(pro_address *address, char *host, uint16_t port) {
    native_address native = {.ipv6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    char *zone = strchr(host, '%');
    if (zone) {
        *zone++ = '\0';
        /* Linux would take "eth0:80" for an alias of eth0, and the port would be lost. */
        if (strchr(zone, ':'))
            return PRO_EADDRESS;
        uint32_t number;
        native.ipv6.sin6_scope_id =
            parse_number(zone, UINT32_MAX, &number)
                ? number
                : (uint32_t)CURRENT_CALL(CALL_INTERFACE_INDEX, .data = zone);
        if (!native.ipv6.sin6_scope_id)
            return PRO_EADDRESS;
    }
    if (inet_pton(AF_INET6, host, &native.ipv6.sin6_addr) != 1)
        return PRO_EADDRESS;
    return store(address, &native, sizeof native.ipv6);
}

static int parse_ipv4(pro_address *address, const char *host, uint16_t port) {
    native_address native = {.ipv4 = {.sin_family = AF_INET, .sin_port = htons(port)}};
    if (strcasecmp(host, "localhost") == 0)
        host = "127.0.0.1";
    if (inet_pton(AF_INET, host, &native.ipv4.sin_addr) != 1)
        return PRO_EADDRESS;
    return store(address, &native, sizeof native.ipv4);
}

int pro_address_parse(pro_address *address, const char *text) {
    if (!address || !text)
        return PRO_EINVAL;
    *address = (pro_address){0};
    if (strncmp(text, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return parse_unix(address, text + strlen(UNIX_PREFIX));

    char host[PRO_ADDRESS_TEXT_SIZE];
    const char *colon = strrchr(text, ':');
    uint32_t port;
    if (!colon || colon == text || (size_t)(colon - text) >= sizeof host ||
        !parse_number(colon + 1, UINT16_MAX, &port))
        return PRO_EADDRESS;
    size_t size = (size_t)(colon - text);
    memcpy(host, text, size);
    host[size] = '\0';
    if (host[0] != '[' || host[size - 1] != ']')
        return parse_ipv4(address, host, (uint16_t)port);
    host[size - 1] = '\0';
    return parse_ipv6(address, host + 1, (uint16_t)port);
}

static void format_ipv6(const struct sockaddr_in6 *ipv6, char *text) {
    char host[INET6_ADDRSTRLEN];
    char zone[1 + IF_NAMESIZE] = "";
    inet_ntop(AF_INET6, &ipv6->sin6_addr, host, sizeof host);
    if (ipv6->sin6_scope_id) {
        zone[0] = '%';
        if (CURRENT_CALL(CALL_INTERFACE_NAME, .data = zone + 1, .value = ipv6->sin6_scope_id))
            snprintf(zone + 1, IF_NAMESIZE, "%u", (unsigned)ipv6->sin6_scope_id);
    }
    snprintf(text, PRO_ADDRESS_TEXT_SIZE, "[%s%s]:%u", host, zone, ntohs(ipv6->sin6_port));
}

static void format_unix(struct sockaddr_un *local, size_t address_size, char *text) {
    size_t size = address_size > UNIX_PATH_OFFSET ? address_size - UNIX_PATH_OFFSET : 0;
    if (size > sizeof local->sun_path)
        size = sizeof local->sun_path;
    if (!local->sun_path[0])
        local->sun_path[0] = '@';
    snprintf(text, PRO_ADDRESS_TEXT_SIZE, UNIX_PREFIX "%.*s", (int)size, local->sun_path);
}

const char *pro_address_format(const pro_address *address, char text[PRO_ADDRESS_TEXT_SIZE]) {
    native_address native = native_of(address);
    char host[INET_ADDRSTRLEN];
    switch (native.any.sa_family) {
    case AF_INET:
        inet_ntop(AF_INET, &native.ipv4.sin_addr, host, sizeof host);
        snprintf(text, PRO_ADDRESS_TEXT_SIZE, "%s:%u", host, ntohs(native.ipv4.sin_port));
        break;
    case AF_INET6:
        format_ipv6(&native.ipv6, text);
        break;
    case AF_UNIX:
        format_unix(&native.local, address->size, text);
        break;
    default:
        text[0] = '\0';
    }
    return text;
}
