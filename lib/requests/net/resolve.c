/* Looking up a name. The worker touches only its `lookup`, so the op can end without it. */
#include "core/op.h"
#include "requests/net/host_name.h"
#include "requests/net/resolver.h"

#include <string.h>

enum {
    ARG_TEXT,
    ARG_FAMILY,
    ARG_ADDRESSES,
    ARG_CAPACITY
};

typedef struct lookup {
    pro_job job;
    op *op; /* only for the loop's thread */
    resolver *resolver;
    backend *loopless;
    pro_allocator allocator; /* the default one, since it may outlive its loop */
    char host[HOST_SIZE];
    pro_family family;
    int outcome; /* a count or an error */
    pro_address found[PRO_RESOLVE_MAX];
} lookup;

typedef struct resolution {
    host_name name;
    lookup *lookup;
} resolution;

static void answer(op *self, const pro_address *found, int outcome) {
    const pro_arg *args = self->request.args;
    const host_name *name = &((resolution *)self->state)->name;
    pro_address *addresses = args[ARG_ADDRESSES].pointer;
    size_t count = 0;
    for (int i = 0; i < outcome && i < PRO_RESOLVE_MAX && count < args[ARG_CAPACITY].size; i++) {
        if (!family_admits((pro_family)args[ARG_FAMILY].number, &found[i]))
            continue;
        addresses[count] = found[i];
        if (name->host[0])
            pro_address_set_port(&addresses[count], name->port);
        count++;
    }
    if (count)
        pro_op_finish(op_public(self),
                      (pro_result){.type = PRO_VALUE_NUMBER, .number = (int64_t)count});
    else
        pro__op_end(self, outcome < 0 ? outcome : PRO_ENOHOST);
}

static void free_lookup(lookup *self) {
    allocator_give(&self->allocator, self, sizeof *self);
}

static void look_up(pro_job *job) {
    lookup *self = CONTAINER_OF(job, lookup, job);
    const pro_resolver_options *options = &self->resolver->options;
    pro__current_backend = self->loopless; /* for pro_system_lookup, which takes no loop */
    self->outcome = options->lookup(self->host, self->family, self->found, options->arg);
}

static void looked_up(pro_task *task) {
    lookup *self = CONTAINER_OF(task, lookup, job.done);
    bool abandoned = !self->job.inbox;
    if (!abandoned)
        answer(self->op, self->found, self->job.refusal ? self->job.refusal : self->outcome);
    free_lookup(self);
}

static int prepare_resolve(pro_op *prepared) {
    const pro_arg *args = op_of(prepared)->request.args;
    resolution *state = op_of(prepared)->state;
    if (!family_is_ip_or_any((pro_family)args[ARG_FAMILY].number) || !args[ARG_ADDRESSES].pointer ||
        !args[ARG_CAPACITY].size)
        return PRO_EINVAL;
    return pro__host_name_parse(&state->name, args[ARG_TEXT].constant);
}

static void start_resolve(pro_op *started) {
    op *self = op_of(started);
    resolution *state = self->state;
    if (!state->name.host[0]) {
        answer(self, &state->name.address, 1);
        return;
    }
    resolver *chosen = pro__resolver_of(self->loop);
    pro_allocator allocator = pro__allocator_or_default(NULL);
    lookup *asked = state->lookup = chosen ? allocator_take(&allocator, sizeof *asked) : NULL;
    if (!asked) {
        pro__op_end(self, PRO_ENOMEM);
        return;
    }
    *asked = (lookup){.allocator = allocator};
    asked->job.run = look_up;
    asked->job.done.run = looked_up;
    asked->job.inbox = self->loop->inbox;
    asked->op = self;
    asked->resolver = chosen;
    asked->loopless = self->loop->backend->loopless;
    asked->family = (pro_family)self->request.args[ARG_FAMILY].number;
    memcpy(asked->host, state->name.host, sizeof asked->host);
    int outcome = pro__workers_submit(&chosen->workers, &asked->job);
    if (outcome) {
        free_lookup(asked);
        pro__op_end_native(self, outcome);
    }
}

/* A look-up that is neither queued nor running has its answer on the way. */
static void cancel_resolve(pro_op *cancelled) {
    op *self = op_of(cancelled);
    lookup *asked = ((resolution *)self->state)->lookup;
    worker_set *workers = &asked->resolver->workers;
    if (pro__workers_withdraw(workers, &asked->job))
        free_lookup(asked);
    else if (!pro__workers_abandon(workers, &asked->job))
        return;
    pro__op_end(self, PRO_ECANCELED);
}

pro_request pro_resolve(const char *name, pro_family family, pro_address *addresses,
                        size_t capacity) {
    static const pro_class kind = {.name = "resolve",
                                   .state_size = sizeof(resolution),
                                   .prepare = prepare_resolve,
                                   .start = start_resolve,
                                   .cancel = cancel_resolve};
    return (pro_request){
        .kind = &kind,
        .args = {
            {.constant = name}, {.number = family}, {.pointer = addresses}, {.size = capacity}}};
}
