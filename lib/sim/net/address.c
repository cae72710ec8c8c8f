#include "sim/net/address.h"
#include "os/address.h"

bool pro__sim_ip_parse(ip_address *ip, const char *text, size_t size) {
    char copy[INET6_ADDRSTRLEN] = "";
    if (size >= sizeof copy)
        return false;
    memcpy(copy, text, size);
    *ip = ip_wildcard(true);
    return inet_pton(AF_INET, copy, ip->bytes + 12) == 1 ||
           inet_pton(AF_INET6, copy, ip->bytes) == 1;
}

endpoint pro__sim_endpoint_of(const pro_address *address) {
    native_address native = native_of(address);
    endpoint at = {ip_wildcard(true), pro_address_port(address)};
    if (native.any.sa_family == AF_INET)
        memcpy(at.ip.bytes + 12, &native.ipv4.sin_addr, 4);
    else
        memcpy(at.ip.bytes, &native.ipv6.sin6_addr, 16);
    return at;
}

static pro_address wrap(const native_address *native, size_t size) {
    pro_address address = {.size = (uint32_t)size};
    memcpy(address.native, native, size);
    return address;
}

pro_address pro__sim_address_of(endpoint at, pro_family family) {
    native_address native;
    memset(&native, 0, sizeof native);
    if (family == PRO_FAMILY_IPV4) {
        native.ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(at.port)};
        memcpy(&native.ipv4.sin_addr, at.ip.bytes + 12, 4);
        return wrap(&native, sizeof native.ipv4);
    }
    native.ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(at.port)};
    memcpy(&native.ipv6.sin6_addr, at.ip.bytes, 16);
    return wrap(&native, sizeof native.ipv6);
}

const char *pro__sim_unix_path(const pro_address *address) {
    return ((const struct sockaddr_un *)address->native)->sun_path;
}

pro_address pro__sim_unix_unnamed(void) {
    return wrap(&(native_address){.local.sun_family = AF_UNIX},
                offsetof(struct sockaddr_un, sun_path));
}
