/* Making an op's call on a worker, because it may block. */
#include "threads/loop_threads.h"

void pro__loop_workers_init(pro_loop *loop, worker_set *workers, const char *name, uint32_t limit) {
    pro__workers_init(
        workers,
        &(pro_pool_options){.name = name, .allocator = &loop->memory.allocator, .threads = limit});
    workers->queue_limit = SIZE_MAX;
}

worker_set *pro__file_workers_create(pro_loop *loop, const char *name) {
    worker_set *workers = pro_loop_allocate(loop, sizeof *workers);
    if (workers)
        pro__loop_workers_init(loop, workers, name, loop->options.file_threads);
    return workers;
}

void pro__file_workers_free(pro_loop *loop, worker_set *workers) {
    if (workers)
        pro__workers_destroy(workers);
    pro_loop_free(loop, workers, sizeof *workers);
}

static loop_lanes *lanes_of(const worker_call *call) {
    return &call->base.op->loop->threads->lanes;
}

static void perform(pro_job *job) {
    worker_call *call = CONTAINER_OF(job, worker_call, job);
    call->outcome = backend_perform(call->base.op->loop->backend, &call->base.op->call.os);
}

static void free_call(worker_call *call) {
    op *self = call->base.op;
    if (call->search.waits_in)
        pro__devices_stop_waiting(call);
    call_untrack(self);
    memory_give_small(&self->loop->memory, call, sizeof *call);
}

static void end_call(worker_call *call, int64_t outcome) {
    op *self = call->base.op;
    call->outcome = outcome;
    call->has_outcome = true;
    if (call->search.probe)
        return;
    free_call(call);
    pro__call_report(&self->call, outcome);
}

static void leave_lane(worker_call *call) {
    if (call->base.lane->stalled)
        lanes_check_soon(lanes_of(call));
    lane_remove(&call->base);
}

static void performed(pro_task *task) {
    worker_call *call = CONTAINER_OF(task, worker_call, job.done);
    leave_lane(call);
    end_call(call, call->outcome);
}

/* The stalled lane that is the call's, or else the first that works, or else the last. */
static lane *choose_lane(loop_lanes *lanes, const worker_call *call) {
    lane *chosen = &lanes->workers[WORKER_LANES - 1];
    for (size_t i = WORKER_LANES; i--;) {
        lane *each = &lanes->workers[i];
        if (each->stalled && lane_is_for(each, &call->base))
            return each;
        chosen = each->stalled ? chosen : each;
    }
    return chosen;
}

static inline int64_t enter_lane(loop_lanes *lanes, lane *chosen, worker_call *call) {
    int error = pro__workers_submit(chosen->workers, &call->job);
    if (error)
        return error;
    lane_add(chosen, &call->base);
    if (chosen->count > chosen->workers->thread_limit)
        lanes_check_soon(lanes);
    return CALL_PENDING;
}

/* Without memory or a thread for a spare lane, the call waits its turn in the first. */
static int64_t enter_chosen_lane(loop_lanes *lanes, worker_call *call) {
    lane *chosen = choose_lane(lanes, call);
    if (!chosen->workers)
        chosen->workers = pro__file_workers_create(lanes->loop, "proactor-file");
    if (chosen->workers && enter_lane(lanes, chosen, call) == CALL_PENDING)
        return CALL_PENDING;
    return enter_lane(lanes, lanes->workers, call);
}

void pro__offload_reconsider(worker_call *call) {
    loop_lanes *lanes = lanes_of(call);
    lane *current = call->base.lane;
    if (call->has_outcome) {
        end_call(call, call->outcome);
        return;
    }
    if (!pro__devices_find(lanes, call))
        return;
    if (current) {
        if (!current->stalled || choose_lane(lanes, call) == current ||
            !pro__workers_take_back(current->workers, &call->job))
            return;
        lane_remove(&call->base);
    }
    int64_t outcome = enter_chosen_lane(lanes, call);
    if (outcome != CALL_PENDING) {
        op *self = call->base.op;
        free_call(call);
        pro__call_fail_offload(self, outcome);
    }
}

static bool withdraw(op *self) {
    worker_call *call = CONTAINER_OF(self->tracker, worker_call, base.tracker);
    if (call->has_outcome)
        return false;
    if (call->base.lane) {
        if (!pro__workers_withdraw(call->base.lane->workers, &call->job))
            return false;
        leave_lane(call);
    }
    if (call->search.probe) {
        end_call(call, -ECANCELED);
        return false;
    }
    free_call(call);
    return true;
}

int64_t pro__offload(op *self) {
    static const tracker_methods methods = {.state = "on worker", .withdraw = withdraw};
    loop_lanes *lanes = &self->loop->threads->lanes;
    worker_call *call = memory_take_small(&self->loop->memory, sizeof *call);
    if (!call)
        return -ENOMEM;
    *call =
        (worker_call){.base.op = self,
                      .job = {.run = perform, .done.run = performed, .inbox = self->loop->inbox}};
    call_track(self, &call->base.tracker, &methods);
    int64_t outcome = CALL_PENDING;
    if (LIKELY(!lanes->stalled))
        outcome = enter_lane(lanes, lanes->workers, call);
    else if (pro__devices_find(lanes, call))
        outcome = enter_chosen_lane(lanes, call);
    if (outcome != CALL_PENDING)
        free_call(call);
    return outcome;
}
