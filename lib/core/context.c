/* A context is a digital search tree of entries. Setting a key copies the path to it and shares the
 * rest, so that a connection that sets a new trace id for every request does not pile them up. */
#include "core/context.h"
#include "base/address_hash.h"

#include <stdatomic.h>

struct pro_context {
    atomic_size_t references;
    pro_context *children[2];
    pro_context *owner; /* an entry in no tree, shared by all copies, that destroys the value */
    uint64_t serial;    /* in a root or an owner: how many sets led to it */
    uint32_t queue;     /* in a root */
    const void *key;
    void *value;
    void (*destroy)(void *);
    pro_allocator allocator;
};

pro_context *pro_context_retain(pro_context *context) {
    if (context)
        atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
    return context;
}

static bool drop_reference(pro_context *context) {
    return context && atomic_fetch_sub_explicit(&context->references, 1, memory_order_acq_rel) == 1;
}

/* Merges two skew heaps of owners, which have the newest on top. */
static pro_context *merge(pro_context *first, pro_context *second) {
    pro_context *top = NULL;
    pro_context **place = &top;
    while (first && second) {
        pro_context *newer = first->serial > second->serial ? first : second;
        second = newer == first ? second : first;
        first = newer->children[1];
        newer->children[1] = newer->children[0];
        *place = newer;
        place = &newer->children[0];
    }
    *place = first ? first : second;
    return top;
}

/* Frees an entry that has no references, and adds the owners that lose their last to the heap. */
static pro_context *free_entry(pro_context *entry, pro_context *owners) {
    for (int side = 0; side < 2; side++)
        if (drop_reference(entry->children[side]))
            owners = free_entry(entry->children[side], owners);
    if (drop_reference(entry->owner))
        owners = merge(owners, entry->owner);
    allocator_give(&entry->allocator, entry, sizeof *entry);
    return owners;
}

/* The newest value goes first, since it may refer to older ones. */
void pro_context_release(pro_context *context) {
    if (!drop_reference(context))
        return;
    for (pro_context *owners = free_entry(context, NULL); owners;) {
        pro_context *newest = owners;
        owners = merge(newest->children[0], newest->children[1]);
        newest->destroy(newest->value);
        allocator_give(&newest->allocator, newest, sizeof *newest);
    }
}

static pro_context *new_entry(const pro_loop *loop, const void *key, void *value) {
    pro_context *entry = allocator_take(&loop->memory.allocator, sizeof *entry);
    if (entry)
        *entry = (pro_context){.references = 1,
                               .serial = loop->context ? loop->context->serial + 1 : 0,
                               .queue = pro__context_queue(loop->context),
                               .key = key,
                               .value = value,
                               .allocator = loop->memory.allocator};
    return entry;
}

/* Makes `*root` a tree of `entry`, which it takes over, and all other keys of the current context.
 * Without memory it is part of that tree. */
static bool insert(const pro_loop *loop, pro_context *entry, pro_context **root) {
    pro_context **place = root;
    const pro_context *old = loop->context;
    for (uint64_t hash = address_hash(entry->key); old && old->key != entry->key; hash >>= 1) {
        pro_context *copy = new_entry(loop, old->key, old->value);
        *place = copy ? copy : entry;
        if (!copy)
            return false;
        size_t side = hash & 1;
        copy->owner = pro_context_retain(old->owner);
        copy->children[!side] = pro_context_retain(old->children[!side]);
        place = &copy->children[side];
        old = old->children[side];
    }
    for (int side = 0; old && side < 2; side++)
        entry->children[side] = pro_context_retain(old->children[side]);
    *place = entry;
    return true;
}

int pro_context_set(pro_loop *loop, const void *key, void *value, void (*destroy)(void *)) {
    pro_context *entry = loop ? new_entry(loop, key, value) : NULL;
    if (entry && destroy)
        entry->owner = new_entry(loop, key, value);
    if (entry && entry->owner)
        entry->owner->destroy = destroy;
    else if (destroy)
        destroy(value);
    pro_context *root = entry;
    if (!entry || (destroy && !entry->owner) || !insert(loop, entry, &root)) {
        pro_context_release(root);
        return loop ? PRO_ENOMEM : PRO_EINVAL;
    }
    pro_context_release(pro_context_swap(loop, root));
    return 0;
}

void *pro_context_find(const pro_context *context, const void *key) {
    for (uint64_t hash = address_hash(key); context && context->key != key; hash >>= 1)
        context = context->children[hash & 1];
    return context ? context->value : NULL;
}

void *pro_context_get(const pro_loop *loop, const void *key) {
    return pro_context_find(pro_context_current(loop), key);
}

pro_context *pro_context_current(const pro_loop *loop) {
    return loop ? loop->context : NULL;
}

pro_context *pro_context_swap(pro_loop *loop, pro_context *context) {
    pro_context *before = loop->context;
    loop->context = context;
    return before;
}

uint32_t pro__context_queue(const pro_context *context) {
    return context ? context->queue : 0;
}

pro_context *pro__context_with_queue(pro_loop *loop, const pro_context *base, uint32_t queue) {
    static const pro_context empty = {.key = &empty};
    pro_context *root = loop->spare_context;
    loop->spare_context = NULL;
    if (!root && !(root = allocator_take(&loop->memory.allocator, sizeof *root)))
        return NULL;
    base = base ? base : &empty;
    *root = (pro_context){
        .references = 1,
        .children = {pro_context_retain(base->children[0]), pro_context_retain(base->children[1])},
        .owner = pro_context_retain(base->owner),
        .serial = base->serial,
        .queue = queue,
        .key = base->key,
        .value = base->value,
        .allocator = loop->memory.allocator};
    return root;
}

void pro__context_recycle(pro_loop *loop, pro_context *context) {
    if (loop->spare_context ||
        atomic_load_explicit(&context->references, memory_order_acquire) > 1) {
        pro_context_release(context);
        return;
    }
    /* The base has references to all three. */
    drop_reference(context->children[0]);
    drop_reference(context->children[1]);
    drop_reference(context->owner);
    loop->spare_context = context;
}

void pro__context_free_spare(pro_loop *loop) {
    allocator_give(&loop->memory.allocator, loop->spare_context, sizeof(pro_context));
}
