/* Running a function or a fiber on a loop of the group.
 *
 * Each errand that an op sends is answered with a task, and the op finishes after the last answer.
 * Its state therefore outlives every use on the other thread. An answer cannot be refused, since a
 * loop takes tasks for as long as it has an op.
 */
#include "async/deadline.h"
#include "group/group.h"

#include <proactor/context.h>

#include <stdio.h>

enum {
    ARG_GROUP,
    ARG_INDEX,
    ARG_FUNCTION,
    ARG_ARG,
    ARG_OPTIONS
};

typedef struct round_trip {
    errand out;
    pro_task back;
    struct remote *remote;
} round_trip;

typedef struct remote {
    deadline_node deadline;
    pro_op *op;
    unsigned answers_due;
    round_trip work;
    round_trip cancel;
    atomic_int cancel_reason;

    /* The deadline is kept on the submitter's loop. The member is only told, for the fiber to see.
     */
    round_trip update;
    bool updating;
    _Atomic pro_time shown_deadline;

    /* Set before `work` is sent. */
    pro_inbox *home;
    pro_context *context;
    void (*function)(void);
    void *arg;
    pro_fiber_options options;
    char name[32];

    /* The member's until it answers. */
    pro_op fiber;
    pro_result result;
    pro_parcel parcel; /* in place of the result's handle */
} remote;

/* On the member's thread */

static remote *remote_of(errand *arrived) {
    return CONTAINER_OF(arrived, round_trip, out)->remote;
}

/* The op, and its reference to the inbox, may be gone before the post has returned. */
static void answer(round_trip *trip) {
    pro_inbox *home = pro_inbox_retain(trip->remote->home);
    pro_post_task(home, &trip->back);
    pro_inbox_release(home);
}

static void answer_with(remote *self, pro_result result) {
    int error = result.type == PRO_VALUE_BUFFER ? PRO_EINVAL : 0;
    if (result.type == PRO_VALUE_HANDLE)
        error = pro_handle_pack(result.handle, &self->parcel);
    self->result = error ? (pro_result){.error = error} : result;
    if (error || result.type == PRO_VALUE_HANDLE)
        pro_result_release(&result);
    answer(&self->work);
}

static void call_function(errand *arrived) {
    remote *self = remote_of(arrived);
    pro_loop *loop = arrived->member->loop;
    pro_result result = {.error = arrived->member->open ? self->cancel_reason : PRO_ECLOSED};
    if (!result.error) {
        pro_context_release(pro_context_swap(loop, pro_context_retain(self->context)));
        result = ((pro_group_call_fn *)self->function)(loop, self->arg);
        pro_context_release(pro_context_swap(loop, NULL));
    }
    answer_with(self, result);
}

static void on_fiber_ended(pro_op *op, pro_result result, void *self) {
    (void)op;
    answer_with(self, result);
}

static void start_fiber(errand *arrived) {
    remote *self = remote_of(arrived);
    if (!arrived->member->open) {
        answer_with(self, (pro_result){.error = PRO_ECLOSED});
        return;
    }
    pro_loop *loop = arrived->member->loop;
    pro_context_release(pro_context_swap(loop, pro_context_retain(self->context)));
    pro_submit(loop, &self->fiber,
               pro_fiber_run((pro_fiber_fn *)self->function, self->arg, &self->options),
               on_fiber_ended, self);
    pro__deadline_impose(&self->fiber, self->shown_deadline);
}

static void show_deadline(errand *arrived) {
    remote *self = remote_of(arrived);
    pro__deadline_impose(&self->fiber, self->shown_deadline);
    answer(&self->update);
}

static void cancel_fiber(errand *arrived) {
    remote *self = remote_of(arrived);
    pro_cancel_with(&self->fiber, self->cancel_reason);
    answer(&self->cancel);
}

/* On the submitter's thread */

static void count_answer(remote *self) {
    if (--self->answers_due)
        return;
    pro__deadline_leave(&self->deadline);
    pro_result result = self->result;
    if (result.type == PRO_VALUE_HANDLE) {
        int error = pro_handle_unpack(pro_op_loop(self->op), &self->parcel, &result.handle);
        if (error)
            result = (pro_result){.error = error};
    }
    pro_op_finish(self->op, result);
}

static void on_answer(pro_task *task) {
    count_answer(CONTAINER_OF(task, round_trip, back)->remote);
}

static int send_out(remote *self, round_trip *trip, size_t index, void (*run)(errand *),
                    void (*on_back)(pro_task *)) {
    *trip = (round_trip){.out.run = run, .back.run = on_back, .remote = self};
    int error = pro__member_send(group_of_op(self->op), index, &trip->out);
    self->answers_due += !error;
    return error;
}

/* One update is under way at a time. When it is back, the next carries all moves since. */
static void update_deadline(pro_task *task) {
    remote *self = CONTAINER_OF(task, round_trip, back)->remote;
    pro_time deadline = pro__deadline_earliest(&self->deadline);
    bool moved = atomic_exchange(&self->shown_deadline, deadline) != deadline;
    bool wanted = moved && self->answers_due > 1;
    self->updating = wanted && !send_out(self, &self->update, self->work.out.member->index,
                                         show_deadline, update_deadline);
    count_answer(self);
}

static void on_deadline_changed(deadline_node *node) {
    remote *self = CONTAINER_OF(node, remote, deadline);
    if (self->updating)
        return;
    self->updating = true;
    self->answers_due++;
    self->update = (round_trip){.back.run = update_deadline, .remote = self};
    pro_defer(pro_op_loop(self->op), &self->update.back);
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    remote *self = pro_op_state(op);
    self->op = op;
    self->home = pro_loop_inbox(pro_op_loop(op));
    self->context = pro_context_retain(pro_context_current(pro_op_loop(op)));
    self->function = args[ARG_FUNCTION].function;
    self->arg = args[ARG_ARG].pointer;
    if (args[ARG_OPTIONS].constant)
        self->options = *(const pro_fiber_options *)args[ARG_OPTIONS].constant;
    if (self->options.name) {
        snprintf(self->name, sizeof self->name, "%s", self->options.name);
        self->options.name = self->name;
    }
    int error = pro__group_op_prepare(op);
    return self->function ? error : PRO_EINVAL;
}

static void send_work(pro_op *op, void (*run)(errand *)) {
    remote *self = pro_op_state(op);
    size_t index = (size_t)pro_op_request(op)->args[ARG_INDEX].size;
    int error = send_out(self, &self->work, index, run, on_answer);
    if (error) {
        pro__deadline_leave(&self->deadline);
        pro_op_finish(op, (pro_result){.error = error});
    }
}

static void send_call(pro_op *op) {
    send_work(op, call_function);
}

static void send_fiber(pro_op *op) {
    remote *self = pro_op_state(op);
    self->deadline.op = op;
    self->deadline.changed = on_deadline_changed;
    self->shown_deadline = pro__deadline_earliest(&self->deadline);
    send_work(op, start_fiber);
}

static void note_cancel(pro_op *op) {
    ((remote *)pro_op_state(op))->cancel_reason = pro_op_cancelled(op);
}

/* A member that is no longer open is about to cancel the fiber itself. */
static void send_cancel(pro_op *op) {
    remote *self = pro_op_state(op);
    note_cancel(op);
    send_out(self, &self->cancel, self->work.out.member->index, cancel_fiber, on_answer);
}

static void dispose(pro_op *op) {
    remote *self = pro_op_state(op);
    pro_context_release(self->context);
    pro_inbox_release(self->home);
    pro__group_op_dispose(op);
}

static pro_request request_of(const pro_class *kind, pro_group *group, size_t index,
                              void (*function)(void), void *arg) {
    return (pro_request){
        .kind = kind,
        .args = {{.pointer = group}, {.size = index}, {.function = function}, {.pointer = arg}}};
}

pro_request pro_group_call(pro_group *group, size_t index, pro_group_call_fn *function, void *arg) {
    static const pro_class kind = {.name = "group_call",
                                   .state_size = sizeof(remote),
                                   .prepare = prepare,
                                   .start = send_call,
                                   .cancel = note_cancel,
                                   .dispose = dispose};
    return request_of(&kind, group, index, (void (*)(void))function, arg);
}

pro_request pro_group_fiber(pro_group *group, size_t index, pro_fiber_fn *function, void *arg,
                            const pro_fiber_options *options) {
    static const pro_class kind = {.name = "group_fiber",
                                   .state_size = sizeof(remote),
                                   .flags = PRO_CLASS_ALWAYS_STARTS | CLASS_HAS_DEADLINE_NODE,
                                   .prepare = prepare,
                                   .start = send_fiber,
                                   .cancel = send_cancel,
                                   .dispose = dispose};
    pro_request request = request_of(&kind, group, index, (void (*)(void))function, arg);
    request.args[ARG_OPTIONS].constant = options;
    return request;
}

/* Posts. They go through pro_post, and so under the inbox's limit, rather than as errands. */

typedef struct post {
    member *member;
    pro_post_fn *function;
    void *arg;
} post;

static void run_post(pro_loop *loop, void *arg) {
    post arrived = *(post *)arg;
    allocator_give(&arrived.member->group->allocator, arg, sizeof arrived);
    arrived.member->counted++;
    arrived.function(loop, arrived.arg);
}

static int post_to(member *chosen, pro_post_fn *function, void *arg) {
    const pro_allocator *allocator = &chosen->group->allocator;
    post *sent = allocator_take(allocator, sizeof *sent);
    if (!sent)
        return PRO_ENOMEM;
    *sent = (post){chosen, function, arg};
    chosen->load++;
    int error = pro_post(chosen->inbox, run_post, sent);
    if (error) {
        allocator_give(allocator, sent, sizeof *sent);
        pro__group_withdraw_load(chosen);
    }
    return error;
}

int pro_group_post(pro_group *group, size_t index, pro_post_fn *function, void *arg) {
    int error = function ? pro__group_check(group) : PRO_EINVAL;
    for (member *chosen; !error && !(error = pro__member_choose(group, index, &chosen));) {
        error = post_to(chosen, function, arg);
        if (error != PRO_ECLOSED || index != PRO_LEAST_LOADED)
            break;
        error = 0; /* it ended just now, and another may be open */
    }
    return error;
}
