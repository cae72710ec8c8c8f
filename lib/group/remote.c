/* Running a function or a fiber on a loop of the group.
 *
 * Each message that an op sends gets a reply, and the op finishes after the last reply. Its state
 * therefore outlives every use on the other thread. Posting a reply cannot fail, since a loop
 * accepts tasks for as long as it has an op.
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

typedef struct exchange {
    loop_message message;
    pro_task reply;
    struct remote_call *call;
} exchange;

typedef struct remote_call {
    deadline_node deadline;
    pro_op *op;
    unsigned replies_due;
    exchange work;
    exchange cancel;
    atomic_int cancel_reason;

    /* The submitter's loop enforces the deadline. The member gets a copy for pro_fiber_deadline. */
    exchange update;
    bool updating;
    _Atomic pro_time deadline_copy;

    /* Set before `work` is sent. */
    pro_inbox *reply_inbox;
    pro_context *context;
    void (*function)(void);
    void *arg;
    pro_fiber_options options;
    char name[32];

    /* Only the member uses these, until it replies. */
    pro_op fiber;
    pro_result result;
    pro_parcel parcel; /* in place of the result's handle */
} remote_call;

/* On the member's thread */

static remote_call *call_of(loop_message *arrived) {
    return CONTAINER_OF(arrived, exchange, message)->call;
}

/* The op, and its reference to the inbox, may be gone before the post has returned. */
static void send_reply(exchange *sent) {
    pro_inbox *reply_inbox = pro_inbox_retain(sent->call->reply_inbox);
    pro_post_task(reply_inbox, &sent->reply);
    pro_inbox_release(reply_inbox);
}

static void reply_with(remote_call *self, pro_result result) {
    int error = result.type == PRO_VALUE_BUFFER ? PRO_EINVAL : 0;
    if (result.type == PRO_VALUE_HANDLE)
        error = pro_handle_pack(result.handle, &self->parcel);
    self->result = error ? (pro_result){.error = error} : result;
    if (error || result.type == PRO_VALUE_HANDLE)
        pro_result_release(&result);
    send_reply(&self->work);
}

static void call_function(loop_message *arrived) {
    remote_call *self = call_of(arrived);
    pro_loop *loop = arrived->member->loop;
    pro_result result = {.error = arrived->member->open ? self->cancel_reason : PRO_ECLOSED};
    if (!result.error) {
        pro_context_release(pro_context_swap(loop, pro_context_retain(self->context)));
        result = ((pro_group_call_fn *)self->function)(loop, self->arg);
        pro_context_release(pro_context_swap(loop, NULL));
    }
    reply_with(self, result);
}

static void on_fiber_ended(pro_op *op, pro_result result, void *self) {
    (void)op;
    reply_with(self, result);
}

static void start_fiber(loop_message *arrived) {
    remote_call *self = call_of(arrived);
    if (!arrived->member->open) {
        reply_with(self, (pro_result){.error = PRO_ECLOSED});
        return;
    }
    pro_loop *loop = arrived->member->loop;
    pro_context_release(pro_context_swap(loop, pro_context_retain(self->context)));
    pro_submit(loop, &self->fiber,
               pro_fiber_run((pro_fiber_fn *)self->function, self->arg, &self->options),
               on_fiber_ended, self);
    pro__deadline_impose(&self->fiber, self->deadline_copy);
}

static void copy_deadline(loop_message *arrived) {
    remote_call *self = call_of(arrived);
    pro__deadline_impose(&self->fiber, self->deadline_copy);
    send_reply(&self->update);
}

static void cancel_fiber(loop_message *arrived) {
    remote_call *self = call_of(arrived);
    pro_cancel_with(&self->fiber, self->cancel_reason);
    send_reply(&self->cancel);
}

/* On the submitter's thread */

static void count_reply(remote_call *self) {
    if (--self->replies_due)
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

static void on_reply(pro_task *task) {
    count_reply(CONTAINER_OF(task, exchange, reply)->call);
}

static int send_message(remote_call *self, exchange *sent, size_t index,
                        void (*run)(loop_message *), void (*handler)(pro_task *)) {
    *sent = (exchange){.message.run = run, .reply.run = handler, .call = self};
    int error = pro__member_send(group_of_op(self->op), index, &sent->message);
    self->replies_due += !error;
    return error;
}

/* One update is in transit at a time. After its reply, the next one carries the latest deadline. */
static void update_deadline(pro_task *task) {
    remote_call *self = CONTAINER_OF(task, exchange, reply)->call;
    pro_time deadline = pro__deadline_earliest(&self->deadline);
    bool moved = atomic_exchange(&self->deadline_copy, deadline) != deadline;
    bool wanted = moved && self->replies_due > 1;
    self->updating = wanted && !send_message(self, &self->update, self->work.message.member->index,
                                             copy_deadline, update_deadline);
    count_reply(self);
}

static void on_deadline_changed(deadline_node *node) {
    remote_call *self = CONTAINER_OF(node, remote_call, deadline);
    if (self->updating)
        return;
    self->updating = true;
    self->replies_due++;
    self->update = (exchange){.reply.run = update_deadline, .call = self};
    pro_defer(pro_op_loop(self->op), &self->update.reply);
}

static int prepare(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    remote_call *self = pro_op_state(op);
    self->op = op;
    self->reply_inbox = pro_loop_inbox(pro_op_loop(op));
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

static void send_work(pro_op *op, void (*run)(loop_message *)) {
    remote_call *self = pro_op_state(op);
    size_t index = (size_t)pro_op_request(op)->args[ARG_INDEX].size;
    int error = send_message(self, &self->work, index, run, on_reply);
    if (error) {
        pro__deadline_leave(&self->deadline);
        pro_op_finish(op, (pro_result){.error = error});
    }
}

static void send_call(pro_op *op) {
    send_work(op, call_function);
}

static void send_fiber(pro_op *op) {
    remote_call *self = pro_op_state(op);
    self->deadline.op = op;
    self->deadline.changed = on_deadline_changed;
    self->deadline_copy = pro__deadline_earliest(&self->deadline);
    send_work(op, start_fiber);
}

static void note_cancel(pro_op *op) {
    ((remote_call *)pro_op_state(op))->cancel_reason = pro_op_cancelled(op);
}

/* A member that is no longer open is about to cancel the fiber itself. */
static void send_cancel(pro_op *op) {
    remote_call *self = pro_op_state(op);
    note_cancel(op);
    send_message(self, &self->cancel, self->work.message.member->index, cancel_fiber, on_reply);
}

static void dispose(pro_op *op) {
    remote_call *self = pro_op_state(op);
    pro_context_release(self->context);
    pro_inbox_release(self->reply_inbox);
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
                                   .state_size = sizeof(remote_call),
                                   .prepare = prepare,
                                   .start = send_call,
                                   .cancel = note_cancel,
                                   .dispose = dispose};
    return request_of(&kind, group, index, (void (*)(void))function, arg);
}

pro_request pro_group_fiber(pro_group *group, size_t index, pro_fiber_fn *function, void *arg,
                            const pro_fiber_options *options) {
    static const pro_class kind = {.name = "group_fiber",
                                   .state_size = sizeof(remote_call),
                                   .flags = PRO_CLASS_ALWAYS_STARTS | CLASS_HAS_DEADLINE_NODE,
                                   .prepare = prepare,
                                   .start = send_fiber,
                                   .cancel = send_cancel,
                                   .dispose = dispose};
    pro_request request = request_of(&kind, group, index, (void (*)(void))function, arg);
    request.args[ARG_OPTIONS].constant = options;
    return request;
}

/* Posts. They use pro_post and not a loop_message, so that the inbox's limit applies. */

typedef struct post {
    member *member;
    pro_post_fn *function;
    void *arg;
} post;

static void run_post(pro_loop *loop, void *arg) {
    post arrived = *(post *)arg;
    allocator_give(&arrived.member->group->allocator, arg, sizeof arrived);
    arrived.member->counted_load++;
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
