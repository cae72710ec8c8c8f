/* The socket calls that never wait, and look-ups. */
#include "sim/net/socket.h"

#include <stdio.h>

enum {
    BACKLOG_MAX = 4096,
    PIPE_BYTES = 65536
};

static const char *const interfaces[] = {
    [LOOPBACK_INTERFACE] = "lo", [ETHERNET_INTERFACE] = "eth0"};

static int set_if_given(sim_socket *self, pro_socket_option option, uint32_t value) {
    return value ? pro__sim_socket_set(self, option, (int)least(value, INT32_MAX)) : 0;
}

static int open_socket(process *owner, os_descriptor *made, const os_endpoint *at) {
    const pro_socket_options *options = &at->options;
    pro_family family = pro_address_family(&at->address);
    if (!family || !pro__sim_has_descriptors(owner, 1))
        return family ? -EMFILE : -EAFNOSUPPORT;
    sim_socket *self = pro__sim_socket_create(
        owner->host, options->datagram ? &pro__sim_datagram_class : &pro__sim_stream_class, family);
    *made = pro__sim_descriptor_describe(owner, &self->object);
    self->is_ipv6_only = options->ipv6_only && family == PRO_FAMILY_IPV6;
    self->shares_port = options->reuse_port;
    set_if_given(self, PRO_SOCKET_SEND_BUFFER_SIZE, options->send_buffer_size);
    set_if_given(self, PRO_SOCKET_RECEIVE_BUFFER_SIZE, options->receive_buffer_size);
    if (!(made->traits & TRAIT_TCP))
        return 0;
    set_if_given(self, PRO_SOCKET_NO_DELAY, options->no_delay);
    int error = set_if_given(self, PRO_SOCKET_KEEP_ALIVE_SECONDS, options->keep_alive_seconds);
    if (error)
        pro__sim_descriptor_close(owner, made->fd);
    return error;
}

/* A pipe is a connection whose first end only reads, and whose second only writes. */
static int open_pair(process *owner, os_descriptor ends[2], pro_family family) {
    if (!pro__sim_has_descriptors(owner, 2))
        return -EMFILE;
    sim_socket *first = pro__sim_socket_create(owner->host, &pro__sim_stream_class, family);
    sim_socket *second = pro__sim_socket_create(owner->host, &pro__sim_stream_class, family);
    pro__sim_stream_join(first, second);
    if (!family) {
        first->stream.has_ended = true;
        second->options[PRO_SOCKET_SEND_BUFFER_SIZE] = PIPE_BYTES;
    }
    ends[0] = pro__sim_descriptor_describe(owner, &first->object);
    ends[1] = pro__sim_descriptor_describe(owner, &second->object);
    return 0;
}

static int listen_at(sim_socket *self, os_descriptor *descriptor, const os_endpoint *at) {
    int error = pro__sim_bind(self, &at->address);
    if (error || is_datagram_socket(self))
        return error;
    self->object.kind = &pro__sim_listener_class;
    self->backlog =
        at->options.backlog ? (size_t)least(at->options.backlog, BACKLOG_MAX) : BACKLOG_MAX;
    descriptor->type = self->object.description.type = PRO_HANDLE_LISTENER;
    return 0;
}

static int describe_accepted(const process *owner, os_descriptor *accepted) {
    pro_fd fd = accepted->fd;
    *accepted = pro__sim_object_at(owner, fd)->description;
    accepted->fd = fd;
    accepted->traits |= TRAIT_OWNED;
    return 0;
}

static int peer_address(const sim_socket *self, pro_address *address) {
    bool has_peer = self->has_remote || (self->stream.is_connected && !self->stream.is_broken);
    *address = has_peer ? pro__sim_socket_address(self, true) : (pro_address){0};
    return has_peer ? 0 : -ENOTCONN;
}

static int shut_down(sim_socket *self) {
    return is_datagram_socket(self) ? pro__sim_datagram_shut_down(self)
                                    : pro__sim_stream_shut_down(self);
}

/* clang-format off */
static int64_t perform_on_socket(process *owner, const os_call *call) {
    object *found = pro__sim_object_at(owner, call->descriptor->fd);
    if (!found || !os_is_socket(&found->description))
        return found ? -ENOTSOCK : -EBADF;
    sim_socket *self = (sim_socket *)found;
    void *data = call->data;
    switch (call->code) {
    case CALL_LISTEN:         return listen_at(self, call->descriptor, data);
    case CALL_SHARE_PORT:     self->shares_port = true; return 0;
    case CALL_ACCEPTED:       return describe_accepted(owner, data);
    case CALL_SHUTDOWN:       return shut_down(self);
    case CALL_RESET_ON_CLOSE: self->stream.resets = true; return 0;
    case CALL_LOCAL_ADDRESS:  *(pro_address *)data = pro__sim_socket_address(self, false); return 0;
    case CALL_PEER_ADDRESS:   return peer_address(self, data);
    case CALL_SET_OPTION:     return pro__sim_socket_set(self, call->value, *(int *)data);
    case CALL_GET_OPTION:     return pro__sim_socket_get(self, call->value, data);
    default:                  return pro__sim_set_membership(self, data);
    }
}
/* clang-format on */

static int interface_index(const char *name) {
    for (int index = LOOPBACK_INTERFACE; index <= ETHERNET_INTERFACE; index++)
        if (strcmp(name, interfaces[index]) == 0)
            return index;
    return 0;
}

static int interface_name(uint32_t index, char *name) {
    if (index < LOOPBACK_INTERFACE || index > ETHERNET_INTERFACE)
        return -ENXIO;
    memcpy(name, interfaces[index], strlen(interfaces[index]) + 1);
    return 0;
}

int64_t pro__sim_perform_on_network(process *owner, const os_call *call) {
    const os_exchange *both = call->data;
    if (call->code >= CALL_LISTEN && call->code <= CALL_SET_MEMBERSHIP)
        return perform_on_socket(owner, call);
    switch (call->code) {
    case CALL_SOCKET:
        return open_socket(owner, call->descriptor, call->data);
    case CALL_PIPE:
        return open_pair(owner, call->data, PRO_FAMILY_NONE);
    case CALL_SOCKET_PAIR:
        return open_pair(owner, call->data, PRO_FAMILY_UNIX);
    case CALL_TRY_DATAGRAMS: /* so each is made by itself */
        return 0;
    case CALL_LOOK_UP:
        return pro__sim_look_up(owner->host, both->in, call->value, both->out);
    case CALL_INTERFACE_INDEX:
        return interface_index(call->data);
    case CALL_INTERFACE_NAME:
        return interface_name(call->value, call->data);
    default:
        return -ENOSYS;
    }
}
