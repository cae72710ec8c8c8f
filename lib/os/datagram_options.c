/* The options of UDP sockets, and their multicast groups. */
#define __APPLE_USE_RFC_3542 /* NOLINT(bugprone-reserved-identifier) */

#include "os/address.h"
#include "os/socket.h"

/* An option that this system lacks. */
#define ABSENT (-1)

#if defined PROACTOR_SYSTEM_WINDOWS /* its receives do not read ancillary data */
#define IPV4_LOCAL_ADDRESS ABSENT
#define IPV6_LOCAL_ADDRESS ABSENT
#else
#define IPV6_LOCAL_ADDRESS IPV6_RECVPKTINFO
#if defined IP_RECVPKTINFO
#define IPV4_LOCAL_ADDRESS IP_RECVPKTINFO
#elif defined IP_PKTINFO
#define IPV4_LOCAL_ADDRESS IP_PKTINFO
#else
#define IPV4_LOCAL_ADDRESS IP_RECVDSTADDR
#endif
#endif

#ifndef IP_RECVTOS
#define IP_RECVTOS ABSENT
#endif
#ifndef IPV6_RECVTCLASS
#define IPV6_RECVTCLASS ABSENT
#endif
#ifndef IP_MULTICAST_ALL
#define IP_MULTICAST_ALL ABSENT
#endif
#ifndef IPV6_MULTICAST_ALL
#define IPV6_MULTICAST_ALL ABSENT
#endif
#ifndef UDP_GRO
#define UDP_GRO ABSENT
#endif

/* An option's name at each level. */
typedef struct ip_option {
    int ipv4;
    int ipv6;
} ip_option;

static ip_option ip_option_of(pro_socket_option option) {
    switch (option) {
    case PRO_SOCKET_TRAFFIC_CLASS:
#ifdef PROACTOR_SYSTEM_WINDOWS /* it accepts IP_TOS, and ignores it */
        return (ip_option){ABSENT, ABSENT};
#else
        return (ip_option){IP_TOS, IPV6_TCLASS};
#endif
    case PRO_SOCKET_MULTICAST_HOP_LIMIT:
        return (ip_option){IP_MULTICAST_TTL, IPV6_MULTICAST_HOPS};
    case PRO_SOCKET_MULTICAST_LOOP:
        return (ip_option){IP_MULTICAST_LOOP, IPV6_MULTICAST_LOOP};
    default:
        return (ip_option){IPV4_LOCAL_ADDRESS, IPV6_LOCAL_ADDRESS};
    }
}

static int set(pro_fd socket, int level, int name, int value) {
    return name == ABSENT ? -EOPNOTSUPP : os_set_option(socket, level, name, &value, sizeof value);
}

static int get(pro_fd socket, int level, int name, int *value) {
    *value = 0; /* some systems store only a byte */
    return name == ABSENT ? -EOPNOTSUPP : os_get_option(socket, level, name, value);
}

/* IPPROTO_IP or IPPROTO_IPV6, or an error. */
static int level_of(pro_fd socket) {
    pro_address local;
    int error = pro__os_local_address(socket, &local);
    if (error)
        return error;
    pro_family family = pro_address_family(&local);
    return family == PRO_FAMILY_IPV4   ? IPPROTO_IP
           : family == PRO_FAMILY_IPV6 ? IPPROTO_IPV6
                                       : -EOPNOTSUPP;
}

static int unless_unsupported(int error) {
    return error == -EINVAL || error == -ENOPROTOOPT || error == -EOPNOTSUPP ? 0 : error;
}

/* Linux keeps a second setting for the IPv4 traffic of an IPv6 socket. The BSDs refuse that one. */
static int set_at(pro_fd socket, int level, ip_option option, int value) {
    if (level == IPPROTO_IP)
        return set(socket, IPPROTO_IP, option.ipv4, value);
    int error = set(socket, IPPROTO_IPV6, option.ipv6, value);
    return error ? error : unless_unsupported(set(socket, IPPROTO_IP, option.ipv4, value));
}

int pro__os_datagram_option_set(pro_fd socket, pro_socket_option option, int value) {
    bool is_byte = option == PRO_SOCKET_TRAFFIC_CLASS || option == PRO_SOCKET_MULTICAST_HOP_LIMIT;
    if (value > (is_byte ? UINT8_MAX : 1))
        return -EINVAL;
    if (option == PRO_SOCKET_COALESCE)
        return unless_unsupported(set(socket, IPPROTO_UDP, UDP_GRO, value));
    int level = level_of(socket);
    int error = level < 0 ? level : set_at(socket, level, ip_option_of(option), value);
    if (error || option != PRO_SOCKET_DATAGRAM_INFO)
        return error;
    return unless_unsupported(
        set_at(socket, level, (ip_option){IP_RECVTOS, IPV6_RECVTCLASS}, value));
}

int pro__os_datagram_option_get(pro_fd socket, pro_socket_option option, int *value) {
    if (option == PRO_SOCKET_COALESCE)
        return unless_unsupported(get(socket, IPPROTO_UDP, UDP_GRO, value));
    int level = level_of(socket);
    ip_option names = ip_option_of(option);
    return level < 0 ? level
                     : get(socket, level, level == IPPROTO_IP ? names.ipv4 : names.ipv6, value);
}

static int set_ipv4_membership(pro_fd socket, struct sockaddr_in group, uint32_t index, bool join) {
#ifdef MCAST_JOIN_GROUP
    struct group_req request = {.gr_interface = index};
    memcpy(&request.gr_group, &group, sizeof group);
#ifdef SIN6_LEN /* the BSDs check it */
    request.gr_group.ss_len = sizeof group;
#endif
    int name = join ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP;
#else /* an address in 0.0.0.0/8 stands for an index, as in RFC 1724 */
    struct ip_mreq request = {group.sin_addr, {htonl(index)}};
    int name = join ? IP_ADD_MEMBERSHIP : IP_DROP_MEMBERSHIP;
#endif
    return os_set_option(socket, IPPROTO_IP, name, &request, sizeof request);
}

static int set_ipv6_membership(pro_fd socket, struct sockaddr_in6 group, uint32_t index,
                               bool join) {
    struct ipv6_mreq request = {.ipv6mr_multiaddr = group.sin6_addr,
                                .ipv6mr_interface = index ? index : group.sin6_scope_id};
    return os_set_option(socket, IPPROTO_IPV6, join ? IPV6_JOIN_GROUP : IPV6_LEAVE_GROUP, &request,
                         sizeof request);
}

int pro__os_set_membership(pro_fd socket, const os_membership *change) {
    native_address group = native_unmapped(native_of(&change->group));
    if (!native_is_multicast(&group))
        return -EINVAL;
    int level = level_of(socket);
    bool is_ipv4 = group.any.sa_family == AF_INET;
    if (level < 0 || (level == IPPROTO_IP && !is_ipv4))
        return level < 0 ? level : -EAFNOSUPPORT;
    uint32_t index = change->interface_index;
    int error = is_ipv4 ? set_ipv4_membership(socket, group.ipv4, index, change->join)
                        : set_ipv6_membership(socket, group.ipv6, index, change->join);
    /* Linux would also deliver the groups that only other sockets have joined. */
    if (!error && change->join)
        set_at(socket, level, (ip_option){IP_MULTICAST_ALL, IPV6_MULTICAST_ALL}, 0);
    return error;
}
