/* Finding the source of a long chain, to refuse a step that would wait for itself. Walking up a
 * queue of N links for each of N steps would take quadratic time.
 *
 * This is a link-cut tree, with amortised logarithmic cost. Each run of links that a search has
 * passed through is a splay tree, ordered along the chain. Runs are joined by the `upstream` of
 * their first links, so a link that no search has reached is a run by itself and needs no upkeep.
 */
#include "futures.h"

enum {
    UPSTREAM,
    DOWNSTREAM
};

static void set_child(link_future *parent, int side, link_future *child) {
    parent->index.children[side] = child;
    if (child)
        child->index.parent = parent;
}

static void detach_child(link_future *parent, int side) {
    link_future *child = parent->index.children[side];
    parent->index.children[side] = NULL;
    if (child)
        child->index.parent = NULL;
}

static int side_of(const link_future *link) {
    return link->index.parent->index.children[UPSTREAM] == link ? UPSTREAM : DOWNSTREAM;
}

static void rotate_up(link_future *link) {
    link_future *parent = link->index.parent;
    int side = side_of(link);
    if (parent->index.parent)
        set_child(parent->index.parent, side_of(parent), link);
    else
        link->index.parent = NULL;
    set_child(parent, side, link->index.children[!side]);
    set_child(link, !side, parent);
}

/* Makes `link` the root of its tree. */
static void splay(link_future *link) {
    for (link_future *parent; (parent = link->index.parent);) {
        if (parent->index.parent)
            rotate_up(side_of(link) == side_of(parent) ? parent : link);
        rotate_up(link);
    }
}

/* Makes `below`, a root or NULL, the rest of the run after `link`. Returns the run's first link,
 * which is now its root. */
static link_future *continue_run(link_future *link, link_future *below) {
    if (!link->future.flags.indexed) {
        link->future.flags.indexed = true;
        link->index.parent = link->index.children[UPSTREAM] = NULL;
    } else {
        splay(link);
        detach_child(link, DOWNSTREAM);
    }
    set_child(link, DOWNSTREAM, below);
    while (link->index.children[UPSTREAM])
        link = link->index.children[UPSTREAM];
    splay(link);
    return link;
}

pro_future *pro__chain_source(link_future *link) {
    link_future *first = continue_run(link, NULL);
    while (future_has_upstream(first->upstream))
        first = continue_run(as_link(first->upstream), first);
    return first->upstream;
}

void pro__chain_index_remove(link_future *link) {
    splay(link);
    detach_child(link, UPSTREAM);
    detach_child(link, DOWNSTREAM);
    link->future.flags.indexed = false;
}
