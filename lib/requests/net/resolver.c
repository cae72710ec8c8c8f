#include "requests/net/resolver.h"
#include "base/memory.h"

#include <proactor/extend.h>

static void free_resolver(worker_set *workers) {
    resolver *self = CONTAINER_OF(workers, resolver, workers);
    pro_resolver_options options = self->options;
    allocator_give(&workers->allocator, self, sizeof *self);
    if (options.destroy)
        options.destroy(options.arg);
}

/* Every look-up has been cancelled by now, so none of their ops will use the resolver again. */
static void leave_resolver(pro_loop *loop, void *state) {
    (void)loop;
    resolver **slot = state;
    if (*slot)
        pro__workers_leave(&(*slot)->workers, free_resolver);
    *slot = NULL;
}

static resolver **slot_of(pro_loop *loop) {
    static const pro_extension extension = {.size = sizeof(resolver *), .closing = leave_resolver};
    return pro_loop_extension(loop, &extension);
}

static resolver *create(pro_resolver_options options) {
    pro_allocator allocator = pro__allocator_or_default(NULL); /* it may outlive its loop */
    resolver *self = allocator_take(&allocator, sizeof *self);
    if (!self)
        return NULL;
    options.lookup = options.lookup ? options.lookup : pro_system_lookup;
    self->options = options;
    pro_pool_options pool = {.name = "proactor-names",
                             .threads = options.threads ? options.threads : 16,
                             .queue_limit = options.queue_limit ? options.queue_limit : 4096,
                             .when_full = PRO_POOL_REFUSE};
    pro__workers_init(&self->workers, &pool);
    return self;
}

int pro_loop_set_resolver(pro_loop *loop, const pro_resolver_options *options) {
    if (!loop || !options || options->threads > WORKERS_MAX)
        return PRO_EINVAL;
    if (pro_loop_state_of(loop) != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    resolver **slot = slot_of(loop);
    if (!slot)
        return PRO_ENOMEM;
    if (*slot)
        return PRO_EBUSY;
    *slot = create(*options);
    return *slot ? 0 : PRO_ENOMEM;
}

resolver *pro__resolver_of(pro_loop *loop) {
    resolver **slot = slot_of(loop);
    if (slot && !*slot)
        *slot = create((pro_resolver_options){0});
    return slot ? *slot : NULL;
}

worker_set *pro__resolver_workers(pro_loop *loop) {
    resolver **slot = slot_of(loop);
    return slot && *slot ? &(*slot)->workers : NULL;
}
