/* What every part of a group uses: references, argument checks, and messages to its members. */
#include "group/group.h"

void pro__group_release(pro_group *group) {
    if (!group || --group->references)
        return;
    for (size_t i = 0; i < group->size; i++)
        pro_inbox_release(group->members[i].inbox);
    pro__os_condition_destroy(&group->changed);
    pro__os_mutex_destroy(&group->mutex);
    pro__os_fork_guard_close(&group->fork_guard);
    allocator_give(&group->allocator, group, group_bytes(group->size));
}

size_t pro_group_size(const pro_group *group) {
    return group ? group->size : 0;
}

int pro__group_check(const pro_group *group) {
    if (!group)
        return PRO_EINVAL;
    return os_has_forked(&group->fork_guard) ? PRO_EFORKED : 0;
}

int pro__group_check_outside(const pro_group *group) {
    int error = pro__group_check(group);
    for (size_t i = 0; !error && i < group->size; i++)
        if (group->members[i].thread_id == pro__os_thread_id())
            error = PRO_EDEADLOCK;
    return error;
}

int pro__group_op_prepare(pro_op *op) {
    pro_group *group = group_of_op(op);
    if (group)
        group->references++;
    return pro__group_check(group);
}

void pro__group_op_dispose(pro_op *op) {
    pro__group_release(group_of_op(op));
}

/* Sending to a member */

size_t pro_group_load(const pro_group *group, size_t index) {
    bool open = group && index < group->size && group->members[index].open;
    return open ? group->members[index].load : 0;
}

static member *least_loaded(pro_group *group) {
    size_t first = atomic_fetch_add_explicit(&group->next_choice, 1, memory_order_relaxed);
    member *best = NULL;
    size_t least = SIZE_MAX;
    for (size_t i = 0; i < group->size && least; i++) {
        member *each = &group->members[(first + i) % group->size];
        size_t load = each->load;
        if (each->open && load < least) {
            best = each;
            least = load;
        }
    }
    return best;
}

int pro__member_choose(pro_group *group, size_t index, member **chosen) {
    if (index == PRO_LEAST_LOADED)
        *chosen = least_loaded(group);
    else if (index < group->size)
        *chosen = group->members[index].open ? &group->members[index] : NULL;
    else
        return PRO_EINVAL;
    return *chosen ? 0 : PRO_ECLOSED;
}

static void run_message(pro_task *task) {
    loop_message *message = CONTAINER_OF(task, loop_message, task);
    message->member->counted_load++;
    if (message->run)
        message->run(message);
}

/* An inbox refuses a task only after its member has closed, so no member is tried twice. */
int pro__member_send(pro_group *group, size_t index, loop_message *message) {
    for (;;) {
        member *chosen;
        int error = pro__member_choose(group, index, &chosen);
        if (error)
            return error;
        message->task.run = run_message;
        message->member = chosen;
        chosen->load++;
        if (!pro_post_task(chosen->inbox, &message->task))
            return 0;
    }
}
