/* A node has a cached deadline only if its parent has one. Nothing here recurses. */
#include "async/deadline.h"

#include "core/op.h"

static void drop_cached(deadline_node *node) {
    if (node->parent)
        list_remove(&node->parent->dependants, &node->link);
    if (node->op)
        op_of(node->op)->reports_deadline = false;
    node->earliest = 0;
}

/* Drops the cached deadlines of `top` and of all below it. */
static void invalidate(deadline_node *top) {
    for (deadline_node *node = top; top->earliest; node = node->parent) {
        while (!list_is_empty(&node->dependants))
            node = CONTAINER_OF(node->dependants.first, deadline_node, link);
        drop_cached(node);
        if (node->changed)
            node->changed(node);
    }
}

static void on_deadline_moved(pro_op *moved) {
    deadline_node *node = deadline_node_of(moved);
    invalidate(node ? node : pro_op_request(moved)->args[0].pointer);
}

static pro_time earlier(pro_time first, pro_time second) {
    return first < second ? first : second;
}

static void compute(deadline_node *node) {
    node->earliest = node->imposed ? node->imposed : PRO_FOREVER;
    if (node->parent)
        node->earliest = earlier(node->earliest, node->parent->earliest);
    if (node->op) {
        node->earliest = earlier(node->earliest, pro_op_deadline(node->op));
        op_of(node->op)->reports_deadline = true;
        pro_op_loop(node->op)->on_deadline_moved = on_deadline_moved;
    }
}

/* A node with nothing cached has no dependants, so those added on the way up mark the way down. */
pro_time pro__deadline_earliest(deadline_node *node) {
    if (node->earliest)
        return node->earliest;
    deadline_node *each = node;
    for (; each->parent; each = each->parent) {
        list_append(&each->parent->dependants, &each->link);
        if (each->parent->earliest)
            break;
    }
    for (; each != node; each = CONTAINER_OF(each->dependants.first, deadline_node, link))
        compute(each);
    compute(node);
    return node->earliest;
}

void pro__deadline_set_parent(deadline_node *node, deadline_node *parent) {
    invalidate(node);
    node->parent = parent;
}

void pro__deadline_leave(deadline_node *node) {
    node->changed = NULL;
    pro__deadline_set_parent(node, NULL);
}

void pro__deadline_impose(pro_op *limited, pro_time deadline) {
    deadline_node *node = deadline_node_of(limited);
    if (node) {
        invalidate(node);
        node->imposed = deadline;
    }
}
