/* A service is an address that a group listens on, and a door is one of its listening sockets. */
#ifndef PROACTOR_GROUP_DOOR_H
#define PROACTOR_GROUP_DOOR_H

#include "group/group.h"
#include "requests/net/listener.h"

/* It is with one member at a time, or on its way to one. */
typedef struct door {
    struct service *service;
    os_descriptor socket;
    size_t limit;              /* of connections, or SIZE_MAX */
    atomic_size_t connections; /* that came through it, and are on their way or in a fiber */
    atomic_size_t host;        /* the index of the member that accepts on it, or SIZE_MAX */

    /* The rest is the host's. */
    bool hands_off;
    bool at_limit; /* `accepting` waits for a connection to end */
    errand move;
    list_link link;
    pro_handle *listener; /* borrows `socket`, which may have to outlive the host's loop */
    pro_op accepting;
} door;

typedef struct service {
    list_link link;
    pro_group *group;
    pro_connection_fn *handler; /* one of these two is set */
    pro_serve_fn *fiber;
    void *arg;
    pro_group_listen_options options;
    atomic_size_t doors_working;
    size_t door_room;
    door doors[];
} service;

/* Has the member that `index` stands for accept on the door, or failing that any other. If none is
 * left, it closes the door. */
void pro__door_send(door *self, size_t index);

#endif
