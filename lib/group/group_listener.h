/* The addresses that a group listens on. Each has one listening socket, or one for each member. */
#ifndef PROACTOR_GROUP_GROUP_LISTENER_H
#define PROACTOR_GROUP_GROUP_LISTENER_H

#include "group/group.h"
#include "requests/net/listener.h"

/* A listening socket. One member at a time owns it and accepts on it. */
typedef struct group_listener {
    struct listen_address *address;
    os_descriptor socket;
    size_t limit;              /* of connections, or SIZE_MAX */
    atomic_size_t connections; /* accepted here, and now in transit or being served by a fiber */
    atomic_size_t owner;       /* that member's index, or SIZE_MAX while there is none */

    /* Only the owner uses the rest. */
    bool distributes; /* each connection goes to the least loaded member */
    bool at_limit;    /* `accepting` waits for a connection to end */
    loop_message move;
    list_link link;
    pro_handle *handle; /* borrows `socket`, which may have to outlive the owner's loop */
    pro_op accepting;
} group_listener;

typedef struct listen_address {
    list_link link;
    pro_group *group;
    pro_connection_fn *handler; /* one of these two is set */
    pro_serve_fn *fiber;
    void *arg;
    pro_group_listen_options options;
    atomic_size_t open_listeners;
    size_t capacity; /* the length of `listeners` */
    group_listener listeners[];
} listen_address;

/* Makes the member that `index` stands for the listener's owner, or failing that any other. If none
 * is open, it closes the listener. */
void pro__group_listener_send(group_listener *self, size_t index);

/* Closes a draining member's listeners, and calls `on_drain` once they have all closed. */
void pro__group_listeners_close(member *owner);

/* Every member must have ended. */
void pro__listen_addresses_free(pro_group *group);

#endif
