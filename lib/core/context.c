/* A context is a list of entries, newest first. Contexts share their tails. */
#include "core/loop.h"

#include <stdatomic.h>

struct pro_context {
    atomic_size_t references;
    pro_context *rest;
    pro_context *owner; /* an entry in no list, shared by all copies, that destroys the value */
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

void pro_context_release(pro_context *context) {
    while (drop_reference(context)) {
        pro_context *rest = context->rest;
        pro_context *owner = context->owner;
        allocator_give(&context->allocator, context, sizeof *context);
        if (drop_reference(owner)) {
            owner->destroy(owner->value);
            allocator_give(&owner->allocator, owner, sizeof *owner);
        }
        context = rest;
    }
}

static pro_context *new_entry(const pro_loop *loop, const void *key, void *value) {
    pro_context *entry = allocator_take(&loop->memory.allocator, sizeof *entry);
    if (entry)
        *entry = (pro_context){
            .references = 1, .key = key, .value = value, .allocator = loop->memory.allocator};
    return entry;
}

/* Gives `entry` all of `old` but its own key. The entries before that key are copied, so that a
 * connection that sets a new trace id for every request does not pile them up. */
static bool inherit(const pro_loop *loop, pro_context *entry, pro_context *old) {
    const pro_context *replaced = old;
    while (replaced && replaced->key != entry->key)
        replaced = replaced->rest;
    for (; replaced && old != replaced; old = old->rest) {
        entry = entry->rest = new_entry(loop, old->key, old->value);
        if (!entry)
            return false;
        entry->owner = pro_context_retain(old->owner);
    }
    entry->rest = pro_context_retain(replaced ? replaced->rest : old);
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
    if (!entry || (destroy && !entry->owner) || !inherit(loop, entry, loop->context)) {
        pro_context_release(entry);
        return loop ? PRO_ENOMEM : PRO_EINVAL;
    }
    pro_context_release(pro_context_swap(loop, entry));
    return 0;
}

void *pro_context_find(const pro_context *context, const void *key) {
    while (context && context->key != key)
        context = context->rest;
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
