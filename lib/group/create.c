/* Creating and destroying a group. */
#include "backend/backend.h"
#include "group/group_listener.h"

#include <stdio.h>
#include <string.h>

size_t pro_cpu_count(void) {
    pro__os_pin_suspend();
    size_t allowed = (size_t)CURRENT_CALL(CALL_CPU_COUNT);
    pro__os_pin_resume();
    size_t quota;
    CURRENT_CALL(CALL_CPU_QUOTA, .data = &quota);
    return quota < allowed ? quota : allowed;
}

static pro_group *allocate(const pro_group_options *options) {
    pro_allocator allocator =
        pro__allocator_or_default(options->loop ? options->loop->allocator : NULL);
    pro_group *group = allocator_take(&allocator, group_bytes(options->size));
    if (!group)
        return NULL;
    memset(group, 0, group_bytes(options->size));
    group->references = 1;
    group->allocator = allocator;
    group->options = *options;
    group->options.loop = NULL;
    group->size = group->remaining = options->size;
    pro__os_fork_guard_open(&group->fork_guard);
    pro__os_mutex_init(&group->mutex);
    pro__os_condition_init(&group->changed);
    for (size_t i = 0; i < group->size; i++) {
        group->members[i].group = group;
        group->members[i].index = i;
    }
    return group;
}

/* Returns once the member has reported the result of its start. */
static int start_member(pro_group *group, member *starting) {
    char name[32];
    snprintf(name, sizeof name, "proactor-%zu", starting->index);
    pro__os_pin_suspend();
    int error = pro__os_thread_start(&starting->thread, name, pro__member_run, starting);
    pro__os_pin_resume();
    if (error)
        return pro_error_from_native(-error);
    pro__os_lock(&group->mutex);
    group->threads++;
    while (group->reported < group->threads)
        pro__os_condition_wait(&group->changed, &group->mutex);
    pro__os_unlock(&group->mutex);
    return group->start_error;
}

/* Every loop exists before any runs, so that the first can send to the last. */
static int start_members(pro_group *group, const pro_loop_options *options, pro_reason *why) {
    for (size_t i = 0; i < group->size; i++) {
        int error = pro__member_create(&group->members[i], options, why);
        if (error)
            return error;
    }
    group->why = why;
    for (size_t i = 0; i < group->size; i++) {
        why->text[0] = '\0';
        int error = start_member(group, &group->members[i]);
        if (error && !why->text[0])
            snprintf(why->text, sizeof why->text, "cannot start loop %zu of the group: %s", i,
                     pro_strerror(error));
        if (error)
            return error;
    }
    return 0;
}

static int create(pro_group **created, pro_group_options options, pro_reason *why) {
    if (options.size > PRO_GROUP_MAX) {
        snprintf(why->text, sizeof why->text, "a group has at most %d loops, not %zu",
                 PRO_GROUP_MAX, options.size);
        return PRO_EINVAL;
    }
    if (!options.size) {
        size_t cpus = pro_cpu_count();
        options.size = cpus < PRO_GROUP_MAX ? cpus : PRO_GROUP_MAX;
    }
    pro_group *group = allocate(&options);
    if (!group)
        return PRO_ENOMEM;
    int error = start_members(group, options.loop, why);
    if (error)
        pro_group_destroy(group);
    else
        *created = group;
    return error;
}

int pro_group_create(pro_group **group, const pro_group_options *options, pro_reason *why) {
    pro_reason unwanted;
    why = why ? why : &unwanted;
    why->text[0] = '\0';
    int error = PRO_EINVAL;
    if (group) {
        *group = NULL;
        error = create(group, options ? *options : (pro_group_options){0}, why);
    }
    if (error && !why->text[0])
        snprintf(why->text, sizeof why->text, "cannot create a group: %s", pro_strerror(error));
    return error;
}

int pro_group_destroy(pro_group *group) {
    if (!group)
        return 0;
    int error = pro__group_check_outside(group);
    if (error)
        return error;
    pro_group_stop(group);
    for (size_t i = group->threads; i < group->size; i++)
        pro__member_end(&group->members[i]);
    for (size_t i = 0; i < group->threads; i++)
        pro__os_thread_join(group->members[i].thread);
    pro__listen_addresses_free(group);
    pro__group_release(group);
    return 0;
}
