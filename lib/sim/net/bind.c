/* Which socket has which address. */
#include "sim/disk/disk.h"
#include "sim/net/socket.h"

enum {
    FIRST_EPHEMERAL_PORT = 32768,
    EPHEMERAL_PORTS = 28232
};

static void list_as_bound(sim_socket *self) {
    list_append(bound_at_port(self->object.host, self->local.port), &self->bound_link);
}

static sim_socket *socket_of(list_link *link) {
    return CONTAINER_OF(link, sim_socket, bound_link);
}

bool pro__sim_is_bound_to(const sim_socket *self, endpoint to) {
    if (!is_ip(self) || self->local.port != to.port)
        return false;
    if (!ip_is_wildcard(&self->local.ip))
        return ip_equal(&self->local.ip, &to.ip);
    return ip_is_v4(&to.ip) ? !self->is_ipv6_only : !ip_is_v4(&self->local.ip);
}

static bool is_taken(const sim_socket *self, bool may_share) {
    LIST_FOR_EACH (link, bound_at_port(self->object.host, self->local.port)) {
        const sim_socket *other = socket_of(link);
        if (is_datagram_socket(other) == is_datagram_socket(self) &&
            !(may_share && other->shares_port) &&
            (pro__sim_is_bound_to(other, self->local) ||
             (is_ip(other) && pro__sim_is_bound_to(self, other->local))))
            return true;
    }
    return false;
}

/* A TCP client is reached through its connection, so only the others are listed. */
static int choose_port(sim_socket *self, bool is_listed) {
    pro_sim_host *host = self->object.host;
    if (!host->latest_port)
        host->latest_port = (uint16_t)draw_time(&host->network_random, EPHEMERAL_PORTS);
    for (size_t tries = 0; tries < EPHEMERAL_PORTS; tries++) {
        host->latest_port = (uint16_t)(host->latest_port % EPHEMERAL_PORTS + 1);
        self->local.port = (uint16_t)(FIRST_EPHEMERAL_PORT + host->latest_port - 1);
        if (is_taken(self, false))
            continue;
        if (is_listed)
            list_as_bound(self);
        return 0;
    }
    self->local.port = 0;
    return -EADDRINUSE;
}

int pro__sim_need_port(sim_socket *self) {
    return self->local.port ? 0 : choose_port(self, is_datagram_socket(self));
}

static bool has_abstract_name(const sim_socket *self, const pro_address *name) {
    return self->family == PRO_FAMILY_UNIX && self->local_name.size == name->size &&
           memcmp(pro__sim_unix_path(&self->local_name), pro__sim_unix_path(name),
                  name->size - pro__sim_unix_unnamed().size) == 0;
}

static bool is_name_taken(const sim_socket *self, const pro_address *name) {
    LIST_FOR_EACH (link, bound_at_port(self->object.host, 0))
        if (is_datagram_socket(socket_of(link)) == is_datagram_socket(self) &&
            has_abstract_name(socket_of(link), name))
            return true;
    return false;
}

static int bind_name(sim_socket *self, const pro_address *name) {
    if (*pro__sim_unix_path(name))
        self->inode = pro__sim_disk_make_socket(self->object.host->disk, pro__sim_unix_path(name));
    else if (is_name_taken(self, name))
        return -EADDRINUSE;
    if (self->inode < 0)
        return (int)self->inode;
    self->local_name = *name;
    list_as_bound(self);
    return 0;
}

int pro__sim_bind(sim_socket *self, const pro_address *address) {
    if (!is_ip(self))
        return bind_name(self, address);
    self->local = pro__sim_endpoint_of(address);
    const ip_address *ip = &self->local.ip;
    bool is_for_many = is_datagram_socket(self) && (ip_is_multicast(ip) || ip_is_broadcast(ip));
    if (!ip_is_wildcard(ip) && !is_for_many && !pro__sim_host_has(self->object.host, ip))
        return -EADDRNOTAVAIL;
    if (!self->local.port)
        return choose_port(self, true);
    if (is_taken(self, self->shares_port))
        return -EADDRINUSE;
    list_as_bound(self);
    return 0;
}

int pro__sim_destination(const sim_socket *self, const pro_address *address, endpoint *to) {
    pro_family family = pro_address_family(address);
    if (family != self->family && family != PRO_FAMILY_IPV4)
        return -EAFNOSUPPORT;
    *to = pro__sim_endpoint_of(address);
    if (ip_is_wildcard(&to->ip))
        to->ip = ip_loopback(ip_is_v4(&to->ip));
    if (ip_is_broadcast(&to->ip) && !self->options[PRO_SOCKET_BROADCAST])
        return is_datagram_socket(self) ? -EACCES : -ENETUNREACH;
    const ip_address *own = &self->local.ip;
    bool is_dual_stack = ip_is_wildcard(own) && !ip_is_v4(own) && !self->is_ipv6_only;
    return is_dual_stack || ip_is_v4(own) == ip_is_v4(&to->ip) ? 0 : -ENETUNREACH;
}

int pro__sim_bind_towards(sim_socket *self, const pro_address *to) {
    ip_address source;
    int error = pro__sim_destination(self, to, &self->remote);
    if (error || !pro__sim_source_for(self->object.host, &self->remote.ip, &source))
        return error ? error : -ENETUNREACH;
    if (ip_is_wildcard(&self->local.ip))
        self->local.ip = source;
    return pro__sim_need_port(self);
}

/* A connected socket comes first, then one with the very address. Among those that share a port,
 * the sender's address decides, so that its datagrams all go to one. */
sim_socket *pro__sim_receiver_at(pro_sim_host *host, const object_class *kind, endpoint from,
                                 endpoint to) {
    sim_socket *best = NULL;
    uint64_t best_rank = 0;
    uint64_t sharers = 0;
    LIST_FOR_EACH (link, bound_at_port(host, to.port)) {
        sim_socket *each = socket_of(link);
        if (each->object.kind != kind || !pro__sim_is_bound_to(each, to) ||
            (each->has_remote && !endpoint_equal(&each->remote, &from)))
            continue;
        uint64_t rank = (uint64_t)(each->has_remote                  ? 3
                                   : ip_is_wildcard(&each->local.ip) ? 1
                                                                     : 2)
                            << 32 |
                        mix_pair((uint64_t)from.ip.bytes[15] << 16 | from.port, sharers++) >> 32;
        best = rank > best_rank ? each : best;
        best_rank = rank > best_rank ? rank : best_rank;
    }
    return best;
}

int pro__sim_receiver_named(pro_sim_host *host, const object_class *kind, const pro_address *name,
                            sim_socket **found) {
    if (pro_address_family(name) != PRO_FAMILY_UNIX)
        return -EINVAL;
    int64_t inode = *pro__sim_unix_path(name)
                        ? pro__sim_disk_find_socket(host->disk, pro__sim_unix_path(name))
                        : 0;
    if (inode < 0)
        return (int)inode;
    LIST_FOR_EACH (link, bound_at_port(host, 0)) {
        sim_socket *each = *found = socket_of(link);
        if (inode ? each->inode == inode
                  : each->object.kind == kind && has_abstract_name(each, name))
            return each->object.kind == kind ? 0 : -EPROTOTYPE;
    }
    return -ECONNREFUSED;
}
