/* The family and port of a socket address. */
#include "os/address.h"

pro_family pro_address_family(const pro_address *address) {
    switch (native_of(address).any.sa_family) {
    case AF_INET:
        return PRO_FAMILY_IPV4;
    case AF_INET6:
        return PRO_FAMILY_IPV6;
    case AF_UNIX:
        return PRO_FAMILY_UNIX;
    default:
        return PRO_FAMILY_NONE;
    }
}

static uint16_t *port_in(native_address *native) {
    if (native->any.sa_family == AF_INET)
        return &native->ipv4.sin_port;
    return native->any.sa_family == AF_INET6 ? &native->ipv6.sin6_port : NULL;
}

uint16_t pro_address_port(const pro_address *address) {
    native_address native = native_of(address);
    const uint16_t *port = port_in(&native);
    return port ? ntohs(*port) : 0;
}

void pro_address_set_port(pro_address *address, uint16_t port) {
    native_address native = native_of(address);
    uint16_t *stored = port_in(&native);
    if (address && stored) {
        *stored = htons(port);
        memcpy(address->native, &native, sizeof native);
    }
}
