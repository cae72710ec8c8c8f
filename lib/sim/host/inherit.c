/* The listener that a host keeps from one of its processes to the next, as systemd does. */
#include "os/socket.h"
#include "sim/net/network.h"

#include <stdio.h>

enum {
    FIRST_INHERITED = 3
};

void pro__sim_inherit_prepare(process *heir) {
    pro_sim_host *host = heir->host;
    uint16_t port = host->options.inherited_port;
    (void)snprintf(heir->id_text, sizeof heir->id_text, "%d", process_id(heir));
    if (!port || host->kept_listener)
        return;
    os_descriptor made;
    os_endpoint at = {
        .address = pro__sim_address_of((endpoint){ip_wildcard(false), port}, PRO_FAMILY_IPV6)};
    if (pro__sim_perform_on_network(
            heir, &(os_call){.code = CALL_SOCKET, .descriptor = &made, .data = &at}))
        return;
    pro__sim_perform_on_network(heir,
                                &(os_call){.code = CALL_LISTEN, .descriptor = &made, .data = &at});
    host->kept_listener = pro__sim_object_at(heir, made.fd);
    host->kept_listener->references++;
    pro__sim_descriptor_close(heir, made.fd);
}

const char *pro__sim_inherit_variable(const process *heir, const char *name) {
    if (!heir->host->kept_listener)
        return NULL;
    return strcmp(name, "LISTEN_FDS") == 0   ? "1"
           : strcmp(name, "LISTEN_PID") == 0 ? heir->id_text
                                             : NULL;
}

int pro__sim_inherit_take(process *heir, os_descriptor *taken) {
    if (!heir->host->kept_listener || taken->fd != FIRST_INHERITED || heir->has_inherited)
        return -EBADF;
    if (!pro__sim_has_descriptors(heir, 1))
        return -EMFILE;
    heir->has_inherited = true;
    *taken = pro__sim_descriptor_describe(heir, heir->host->kept_listener);
    os_mark_shared(taken);
    return 0;
}
