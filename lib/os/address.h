/* A pro_address in the system's own form. */
#ifndef PROACTOR_OS_ADDRESS_H
#define PROACTOR_OS_ADDRESS_H

#include "os/net.h"

#include <proactor/address.h>

#include <string.h>

typedef union native_address {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
    struct sockaddr_un local;
} native_address;

_Static_assert(sizeof(native_address) <= sizeof(((pro_address *)0)->native), "every family fits");

static inline native_address native_of(const pro_address *address) {
    native_address native = {0};
    if (address && address->size)
        memcpy(&native, address->native, sizeof native);
    return native;
}

/* An IPv4 address in its own form, if it was mapped into IPv6. */
static inline native_address native_unmapped(native_address address) {
    if (address.any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address.ipv6.sin6_addr))
        return address;
    native_address plain = {.ipv4 = {.sin_family = AF_INET, .sin_port = address.ipv6.sin6_port}};
    memcpy(&plain.ipv4.sin_addr, &address.ipv6.sin6_addr.s6_addr[12], sizeof plain.ipv4.sin_addr);
    return plain;
}

static inline bool native_is_multicast(const native_address *address) {
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_MULTICAST(&address->ipv6.sin6_addr);
    return address->any.sa_family == AF_INET && IN_MULTICAST(ntohl(address->ipv4.sin_addr.s_addr));
}

#endif
