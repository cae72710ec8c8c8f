/* IP addresses in one form for both families. */
#ifndef PROACTOR_SIM_NET_ADDRESS_H
#define PROACTOR_SIM_NET_ADDRESS_H

#include <proactor/address.h>

#include <string.h>

/* An IPv4 address is mapped into IPv6. */
typedef struct ip_address {
    uint8_t bytes[16];
} ip_address;

typedef struct endpoint {
    ip_address ip;
    uint16_t port;
} endpoint;

#define IPV4(a, b, c, d) ((ip_address){{[10] = 255, 255, a, b, c, d}})

static inline bool ip_equal(const ip_address *first, const ip_address *second) {
    return memcmp(first, second, sizeof *first) == 0;
}

static inline bool endpoint_equal(const endpoint *first, const endpoint *second) {
    return first->port == second->port && ip_equal(&first->ip, &second->ip);
}

static inline bool ip_is_v4(const ip_address *ip) {
    return memcmp(ip, &IPV4(0, 0, 0, 0), 12) == 0;
}

static inline ip_address ip_wildcard(bool is_v4) {
    return is_v4 ? IPV4(0, 0, 0, 0) : (ip_address){{0}};
}

static inline ip_address ip_loopback(bool is_v4) {
    return is_v4 ? IPV4(127, 0, 0, 1) : (ip_address){{[15] = 1}};
}

static inline bool ip_is_wildcard(const ip_address *ip) {
    ip_address wildcard = ip_wildcard(ip_is_v4(ip));
    return ip_equal(ip, &wildcard);
}

static inline bool ip_is_loopback(const ip_address *ip) {
    ip_address loopback = ip_loopback(false);
    return ip_is_v4(ip) ? ip->bytes[12] == 127 : ip_equal(ip, &loopback);
}

static inline bool ip_is_multicast(const ip_address *ip) {
    return ip_is_v4(ip) ? ip->bytes[12] >> 4 == 14 : ip->bytes[0] == 255;
}

static inline bool ip_is_broadcast(const ip_address *ip) {
    return ip_equal(ip, &IPV4(255, 255, 255, 255));
}

bool pro__sim_ip_parse(ip_address *ip, const char *text, size_t size);

/* `address` is of an IP family. */
endpoint pro__sim_endpoint_of(const pro_address *address);

/* As a socket of that family shows it. */
pro_address pro__sim_address_of(endpoint at, pro_family family);

/* The path of a Unix address, or for an abstract one "" with the name after the NUL. */
const char *pro__sim_unix_path(const pro_address *address);

pro_address pro__sim_unix_unnamed(void);

#endif
