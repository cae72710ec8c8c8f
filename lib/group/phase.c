/* The phases of a group: draining it, stopping it, and waiting for either. */
#include "base/instant.h"
#include "group/group.h"

#include <proactor/time.h>

/* An op that waits, on any loop, for the group to reach a phase. */
typedef struct waiter {
    list_link link; /* under the group's lock; unlinked once `wake` is posted */
    group_phase awaited;
    pro_op *op;
    pro_inbox *inbox;
    pro_task wake;
    int outcome;
} waiter;

static int outcome_of(const pro_group *group, group_phase awaited) {
    if (awaited != GROUP_ENDED)
        return 0;
    return group->error || !group->drain_cut_short ? group->error : PRO_ETIMEDOUT;
}

/* The one place where the phase changes. The caller holds the lock. */
static void advance(pro_group *group, group_phase phase) {
    if (group->phase >= phase)
        return;
    group->phase = phase;
    LIST_FOR_EACH (link, &group->waiters) {
        waiter *waiting = CONTAINER_OF(link, waiter, link);
        if (waiting->awaited > phase)
            continue;
        list_remove(&group->waiters, link);
        waiting->outcome = outcome_of(group, waiting->awaited);
        pro_inbox *inbox = waiting->inbox;
        pro_post_task(inbox, &waiting->wake);
        pro_inbox_release(inbox);
    }
    for (size_t i = 0; i < group->size && phase != GROUP_ENDED; i++) {
        member *each = &group->members[i];
        pro__member_send(group, i, phase == GROUP_DRAINING ? &each->drain : &each->stop);
    }
    pro__os_condition_broadcast(&group->changed);
}

void pro_group_drain(pro_group *group, pro_time grace) {
    if (pro__group_check(group))
        return;
    pro_time now = pro_now();
    pro__os_lock(&group->mutex);
    if (group->phase == GROUP_RUNNING)
        group->drain_deadline = time_after(now, grace > 0 ? grace : 0);
    advance(group, GROUP_DRAINING);
    pro__os_unlock(&group->mutex);
}

void pro_group_stop(pro_group *group) {
    if (pro__group_check(group))
        return;
    pro__os_lock(&group->mutex);
    advance(group, GROUP_STOPPING);
    pro__os_unlock(&group->mutex);
}

/* During a drain loads fall only under the lock, and a member raises another's before it lowers its
 * own. So this check cannot miss a message that is in transit between two members. */
static void stop_if_drained(pro_group *group) {
    if (group->phase != GROUP_DRAINING)
        return;
    for (size_t i = 0; i < group->size; i++)
        if (pro_group_load(group, i))
            return;
    advance(group, GROUP_STOPPING);
}

pro_time pro__group_drain_step(member *self, size_t change) {
    pro_group *group = self->group;
    pro__os_lock(&group->mutex);
    self->load += change;
    if (!self->load)
        stop_if_drained(group);
    pro_time deadline = group->drain_deadline;
    pro_time left = deadline == PRO_FOREVER ? PRO_FOREVER : deadline - pro_now();
    if (left <= 0 && self->load && group->phase == GROUP_DRAINING)
        group->drain_cut_short = true;
    pro__os_unlock(&group->mutex);
    return left;
}

void pro__group_withdraw_load(member *self) {
    pro__os_lock(&self->group->mutex);
    self->load--;
    stop_if_drained(self->group);
    pro__os_unlock(&self->group->mutex);
}

void pro__group_note_error(pro_group *group, int error) {
    pro__os_lock(&group->mutex);
    group->error = group->error ? group->error : error;
    pro__os_unlock(&group->mutex);
}

void pro__group_member_ended(pro_group *group) {
    pro__os_lock(&group->mutex);
    if (--group->remaining)
        stop_if_drained(group);
    else
        advance(group, GROUP_ENDED);
    pro__os_unlock(&group->mutex);
}

int pro_group_join(pro_group *group) {
    int error = pro__group_check_outside(group);
    if (error)
        return error;
    pro__os_lock(&group->mutex);
    while (group->phase != GROUP_ENDED)
        pro__os_condition_wait(&group->changed, &group->mutex);
    error = outcome_of(group, GROUP_ENDED);
    pro__os_unlock(&group->mutex);
    return error;
}

/* Waiting as a request */

static void wake(pro_task *task) {
    const waiter *self = CONTAINER_OF(task, waiter, wake);
    pro_op_finish(self->op, (pro_result){.error = self->outcome});
}

static void start_waiting(pro_op *op) {
    pro_group *group = group_of_op(op);
    waiter *self = pro_op_state(op);
    *self = (waiter){
        .awaited = (group_phase)pro_op_request(op)->args[1].number, .op = op, .wake.run = wake};
    int error = self->awaited == GROUP_ENDED ? pro__group_check_outside(group) : 0;
    pro__os_lock(&group->mutex);
    if (error || group->phase >= self->awaited) {
        pro_op_finish(op, (pro_result){.error = error ? error : outcome_of(group, self->awaited)});
    } else {
        self->inbox = pro_loop_inbox(pro_op_loop(op));
        list_append(&group->waiters, &self->link);
    }
    pro__os_unlock(&group->mutex);
}

static void cancel_waiting(pro_op *op) {
    pro_group *group = group_of_op(op);
    waiter *self = pro_op_state(op);
    pro__os_lock(&group->mutex);
    if (list_is_linked(&self->link)) {
        list_remove(&group->waiters, &self->link);
        pro_inbox_release(self->inbox);
        pro_op_finish(op, (pro_result){.error = PRO_ECANCELED});
    }
    pro__os_unlock(&group->mutex);
}

static pro_request wait_for(pro_group *group, group_phase awaited) {
    static const pro_class kind = {.name = "group_wait",
                                   .state_size = sizeof(waiter),
                                   .prepare = pro__group_op_prepare,
                                   .start = start_waiting,
                                   .cancel = cancel_waiting,
                                   .dispose = pro__group_op_dispose};
    return (pro_request){.kind = &kind, .args = {{.pointer = group}, {.number = awaited}}};
}

pro_request pro_group_draining(pro_group *group) {
    return wait_for(group, GROUP_DRAINING);
}

pro_request pro_group_wait(pro_group *group) {
    return wait_for(group, GROUP_ENDED);
}
