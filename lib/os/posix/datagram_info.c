/* A pro_datagram_info as control messages. IPv6 has them from RFC 3542; for IPv4, systems differ.
 */
#define __APPLE_USE_RFC_3542 /* NOLINT(bugprone-reserved-identifier) */

#include "os/address.h"
#include "os/posix/control.h"

#ifdef __FreeBSD__
typedef unsigned char sent_type_of_service;
#else
typedef int sent_type_of_service;
#endif

/* Sending */

/* A datagram leaves as IPv4 or IPv6 by its destination, whatever the family of the socket. */
static native_address destination_of(int socket, const pro_datagram_info *info) {
    native_address peer = native_of(&info->peer);
    if (!info->peer.size)
        getpeername(socket, &peer.any, &(socklen_t){sizeof peer});
    return native_unmapped(peer);
}

/* Linux would refuse IPv6's for an IPv4 peer, and let IPv4's replace the socket's own address. */
static bool is_wildcard(const native_address *address) {
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_UNSPECIFIED(&address->ipv6.sin6_addr);
    return address->any.sa_family == AF_INET && !address->ipv4.sin_addr.s_addr;
}

static int write_ipv4_source(int socket, struct msghdr *header, struct in_addr source,
                             uint32_t interface_index) {
#if defined IP_PKTINFO
    (void)socket;
    struct in_pktinfo packet = {.ipi_spec_dst = source};
    packet.ipi_ifindex = (int)interface_index;
    posix_add_control(header, IPPROTO_IP, IP_PKTINFO, &packet, sizeof packet);
    return 0;
#elif defined IP_SENDSRCADDR
    /* FreeBSD takes a source only for a socket that is not bound to one. */
    struct sockaddr_in bound = {0};
    getsockname(socket, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    if (source.s_addr != bound.sin_addr.s_addr)
        posix_add_control(header, IPPROTO_IP, IP_SENDSRCADDR, &source, sizeof source);
    return interface_index ? -EOPNOTSUPP : 0;
#else
    (void)socket, (void)header, (void)source, (void)interface_index;
    return -EOPNOTSUPP;
#endif
}

static int write_ipv4_class(struct msghdr *header, sent_type_of_service value) {
#ifdef IP_RECVTOS
    posix_add_control(header, IPPROTO_IP, IP_TOS, &value, sizeof value);
    return 0;
#else
    (void)header, (void)value;
    return -EOPNOTSUPP;
#endif
}

int pro__posix_write_info(int socket, const pro_datagram_info *info, struct msghdr *header) {
    if (!info->local.size && !info->traffic_class && !info->interface_index)
        return 0;
    native_address peer = destination_of(socket, info);
    native_address source = native_unmapped(native_of(&info->local));
    int family = peer.any.sa_family;
    if (family != AF_INET && family != AF_INET6)
        return family == AF_UNSPEC ? -ENOTCONN : -EINVAL;
    if (native_is_multicast(&source) || is_wildcard(&source))
        source = (native_address){0};
    if (source.any.sa_family && source.any.sa_family != family)
        return -EINVAL;
    /* Replies must be free to leave by another interface than their request came in on. */
    uint32_t interface_index = native_is_multicast(&peer) ? info->interface_index : 0;
    bool has_source = source.any.sa_family || interface_index;

    if (family == AF_INET) {
        int error = info->traffic_class ? write_ipv4_class(header, info->traffic_class) : 0;
        return error || !has_source
                   ? error
                   : write_ipv4_source(socket, header, source.ipv4.sin_addr, interface_index);
    }
    struct in6_pktinfo packet = {.ipi6_addr = source.ipv6.sin6_addr,
                                 .ipi6_ifindex =
                                     interface_index ? interface_index : source.ipv6.sin6_scope_id};
    if (has_source)
        posix_add_control(header, IPPROTO_IPV6, IPV6_PKTINFO, &packet, sizeof packet);
    if (info->traffic_class)
        posix_add_control(header, IPPROTO_IPV6, IPV6_TCLASS, &(int){info->traffic_class},
                          sizeof(int));
    return 0;
}

/* Receiving */

static void store_ipv6(pro_datagram_info *info, struct in6_addr address) {
    struct sockaddr_in6 local = {.sin6_family = AF_INET6, .sin6_addr = address};
    if (IN6_IS_ADDR_LINKLOCAL(&address))
        local.sin6_scope_id = info->interface_index;
    memcpy(info->local.native, &local, sizeof local);
    info->local.size = sizeof local;
}

/* On a dual-stack socket it is given in the mapped form, as the sender is. */
static void store_ipv4(pro_datagram_info *info, struct in_addr address) {
    if (((const struct sockaddr *)info->peer.native)->sa_family == AF_INET6) {
        struct in6_addr mapped = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
        memcpy(&mapped.s6_addr[12], &address, sizeof address);
        store_ipv6(info, mapped);
        return;
    }
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_addr = address};
    memcpy(info->local.native, &local, sizeof local);
    info->local.size = sizeof local;
}

static void read_ipv4(const struct cmsghdr *message, pro_datagram_info *info) {
#if defined IP_PKTINFO
    struct in_pktinfo packet;
    if (posix_get_control(message, IPPROTO_IP, IP_PKTINFO, &packet, sizeof packet)) {
        /* The two differ for a broadcast, which no reply can come from. */
        struct in_addr own = packet.ipi_spec_dst;
        bool as_sent = !own.s_addr || IN_MULTICAST(ntohl(packet.ipi_addr.s_addr));
        info->interface_index = (uint32_t)packet.ipi_ifindex;
        store_ipv4(info, as_sent ? packet.ipi_addr : own);
    }
#elif defined IP_RECVDSTADDR
    struct in_addr address;
    if (posix_get_control(message, IPPROTO_IP, IP_RECVDSTADDR, &address, sizeof address))
        store_ipv4(info, address);
#endif
#ifdef IP_RECVTOS /* the BSDs name the message after the option, and Linux after the field */
    posix_get_control(message, IPPROTO_IP, IP_RECVTOS, &info->traffic_class, 1);
#endif
    posix_get_control(message, IPPROTO_IP, IP_TOS, &info->traffic_class, 1);
}

void pro__posix_read_info(const struct cmsghdr *message, pro_datagram_info *info) {
    struct in6_pktinfo packet;
    int number;
    if (posix_get_control(message, IPPROTO_IPV6, IPV6_PKTINFO, &packet, sizeof packet)) {
        info->interface_index = (uint32_t)packet.ipi6_ifindex;
        store_ipv6(info, packet.ipi6_addr);
    } else if (posix_get_control(message, IPPROTO_IPV6, IPV6_TCLASS, &number, sizeof number)) {
        info->traffic_class = (uint8_t)number;
#ifdef UDP_GRO
    } else if (posix_get_control(message, IPPROTO_UDP, UDP_GRO, &number, sizeof number)) {
        info->segment_size = (uint32_t)number;
#endif
    } else {
        read_ipv4(message, info);
    }
}
