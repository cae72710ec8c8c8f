/* Datagrams with more than an address: segmentation, the local address, traffic class, multicast.
 * The options that go with them are set with pro_socket_set. */
#ifndef PROACTOR_DATAGRAM_H
#define PROACTOR_DATAGRAM_H

#include <proactor/socket.h>

PRO_BEGIN_DECLS

/* Explicit congestion notification: the low two bits of a traffic class. The rest is the DSCP. */
enum pro_ecn {
    PRO_ECN_ECT1 = 1,
    PRO_ECN_ECT0 = 2,
    PRO_ECN_CE = 3,
    PRO_ECN_MASK = 3
};

/* Room for any datagram, and for any run of them that PRO_SOCKET_COALESCE joins. */
#define PRO_DATAGRAM_ROOM 65536

/* What goes with one or more datagrams. In a send, zero means the default in every field. A receive
 * leaves `local`, `interface_index` and `traffic_class` zero without PRO_SOCKET_DATAGRAM_INFO. */
typedef struct pro_datagram_info {
    /* The destination or the sender. Default: the address that the socket is connected to. */
    pro_address peer;
    /* The address that the datagram came to, with port 0, or the one to send from. For a broadcast
     * it is the interface's address, on Linux. For a multicast it is the group, which a send
     * ignores. So a reply can always use it. Default, or a wildcard: the system chooses. */
    pro_address local;
    /* The interface that it came in on. A send uses it only for a multicast `peer`. */
    uint32_t interface_index;
    /* The data is a run of datagrams of this size, of which the last may be shorter. With 0, it is
     * one datagram. */
    uint32_t segment_size;
    /* IPv4's type of service or IPv6's traffic class. Default: PRO_SOCKET_TRAFFIC_CLASS. */
    uint8_t traffic_class;
    uint8_t reserved_flags[7];
    uint64_t reserved[4];
} pro_datagram_info;

/* Sends `data` as one datagram, or as any number of `segment_size` bytes each. The kernel splits
 * them where it can (GSO), and otherwise they are sent one by one. `info` is copied.
 *
 * After an error, `bytes` counts the whole datagrams that were sent. If there were any, sends that
 * are queued behind it fail with PRO_EABORTED, as after any partial write. `local` and
 * `traffic_class` need an IP socket (else PRO_EINVAL) and a system that can set them (else
 * PRO_ENOTSUP). */
PRO_API pro_request pro_send_datagrams(pro_handle *socket, const void *data, size_t size,
                                       const pro_datagram_info *info);

/* Like pro_recv_from, but fills `info`. With PRO_SOCKET_COALESCE it may receive a run of datagrams
 * that share all of `info`, so give it PRO_DATAGRAM_ROOM bytes. What does not fit is lost, and
 * gives PRO_EMSGSIZE. */
PRO_API pro_request pro_recv_datagrams(pro_handle *socket, void *data, size_t size,
                                       pro_datagram_info *info);

/* Joins or leaves an IPv4 or IPv6 multicast group, whose port is ignored. `interface_index` is from
 * if_nametoindex; 0 stands for the scope of `group`, or else the system's choice. Bind the socket
 * to the wildcard address and the group's port. Once it has joined a group, it gets multicasts only
 * for its own groups. Closing it leaves them all.
 *
 * An address that is not a multicast one gives PRO_EINVAL. Joining twice gives PRO_EADDRINUSE,
 * leaving without having joined PRO_EADDRNOTAVAIL, and an unknown interface PRO_ENODEV. */
PRO_API int pro_socket_join(pro_handle *socket, const pro_address *group, uint32_t interface_index);
PRO_API int pro_socket_leave(pro_handle *socket, const pro_address *group,
                             uint32_t interface_index);

PRO_END_DECLS

#endif
