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

#endif
