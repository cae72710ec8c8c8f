/* The deadline that will end an op: the earliest of its own and those of the ops that would pass
 * their cancel on to it. Fibers, scopes and combinators each have a node in a tree for this.
 *
 * A node caches that deadline until a deadline above it moves, so asking takes constant time at any
 * depth, and an op that nobody asks about pays nothing. */
#ifndef PROACTOR_ASYNC_DEADLINE_H
#define PROACTOR_ASYNC_DEADLINE_H

#include "base/list.h"

#include <proactor/extend.h>

/* Flags of the library's own classes, clear of the public ones. */
enum {
    CLASS_HAS_DEADLINE_NODE = 1 << 16, /* its state begins with one */
    CLASS_JOINS = 1 << 17              /* awaiting it may be a deadlock */
};

/* A zeroed node is a root without a deadline. It must leave the tree before its parent does. */
typedef struct deadline_node deadline_node;
struct deadline_node {
    pro_op *op; /* may be NULL. Unless its state is the node, its first argument points to it. */
    deadline_node *parent;
    /* Optional. Called when `earliest` is dropped. It must not ask for the new value at once. */
    void (*changed)(deadline_node *node);
    pro_time imposed;  /* a deadline on another loop, or 0 */
    pro_time earliest; /* the cached deadline, or 0 */
    list dependants;   /* the children that have one cached */
    list_link link;
};

pro_time pro__deadline_earliest(deadline_node *node);

void pro__deadline_set_parent(deadline_node *node, deadline_node *parent);

/* Drops the node's cached deadline, after which no other node refers to it. */
void pro__deadline_leave(deadline_node *node);

/* Sets `imposed` in the op's node, if it has one. It cancels nothing. */
void pro__deadline_impose(pro_op *limited, pro_time deadline);

/* NULL unless the op is in flight and its class has a node. */
static inline deadline_node *deadline_node_of(pro_op *op) {
    bool has_node = pro_in_flight(op) && pro_op_request(op)->kind->flags & CLASS_HAS_DEADLINE_NODE;
    return has_node ? pro_op_state(op) : NULL;
}

/* Says that `parent` will pass its cancel on to an op that is held. */
static inline void deadline_adopt(deadline_node *parent, pro_op *held) {
    deadline_node *node = deadline_node_of(held);
    if (node)
        node->parent = parent;
}

#endif
