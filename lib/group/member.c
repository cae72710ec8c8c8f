/* One loop of a group, and the thread that runs it. */
#include "async/loop_load.h"
#include "group/group_listener.h"

static void on_closing(pro_loop *loop, void *state) {
    (void)loop;
    member *self = *(member **)state;
    if (self)
        self->open = false;
}

static const pro_extension member_extension = {.size = sizeof(member *), .closing = on_closing};

static member *member_of(pro_loop *loop) {
    member **stored = loop ? pro_loop_extension(loop, &member_extension) : NULL;
    return stored ? *stored : NULL;
}

pro_group *pro_group_of(pro_loop *loop) {
    const member *self = member_of(loop);
    return self ? self->group : NULL;
}

size_t pro_group_index(pro_loop *loop) {
    const member *self = member_of(loop);
    return self ? self->index : SIZE_MAX;
}

void pro_group_fail(pro_loop *loop, int error) {
    member *self = member_of(loop);
    if (!self)
        return;
    self->error = self->error ? self->error : error;
    self->open = false;
}

static void on_drain(loop_message *message) {
    message->member->draining = true;
    pro__group_listeners_close(message->member);
}

int pro__member_create(member *self, const pro_loop_options *options, pro_reason *why) {
    int error = pro_loop_create(&self->loop, options, why);
    if (error)
        return error;
    pro_loop_retain(self->loop); /* a handler may destroy it */
    self->inbox = pro_loop_inbox(self->loop);
    member **stored = pro_loop_extension(self->loop, &member_extension);
    if (!stored)
        return PRO_ENOMEM;
    *stored = self;
    self->drain.run = on_drain;
    self->open = true;
    return 0;
}

/* What to add to the member's load, modulo SIZE_MAX + 1, to bring it up to date. */
static size_t load_change(member *self) {
    size_t before = self->counted_load;
    self->counted_load = pro__loop_load(self->loop);
    return self->counted_load - before;
}

/* How long the next turn may wait. The member ends if that is 0 or less. */
static pro_time next_turn_timeout(member *self) {
    if (!self->open || pro__loop_stop_wanted(self->loop) || self->group->phase >= GROUP_STOPPING)
        return 0;
    if (self->draining && !list_is_empty(&self->listeners))
        return PRO_FOREVER; /* a cancelled accept may still complete with a client */
    size_t change = load_change(self);
    if (self->draining)
        return pro__group_drain_step(self, change);
    if (change)
        self->load += change;
    return PRO_FOREVER;
}

/* Reports to pro_group_create, and returns whether the program's hook succeeded. */
static bool start(member *self) {
    pro_group *group = self->group;
    const pro_group_options *options = &group->options;
    self->thread_id = pro__os_thread_id();
    if (!options->unpinned)
        pro__os_pin(&self->pin, self->index, group->size);
    int error = 0;
    if (options->on_start)
        error = options->on_start(self->loop, self->index, options->arg, group->why);
    bool started = !error;
    /* A ring is bound to its thread in the first turn, and the caller should hear if that fails. */
    if (started && self->open)
        error = pro_loop_run_once(self->loop, 0);
    if (started && error)
        pro_group_fail(self->loop, error);

    pro__os_lock(&group->mutex);
    group->start_error = error;
    group->reported++;
    pro__os_condition_broadcast(&group->changed);
    pro__os_unlock(&group->mutex);
    return started;
}

static int destroy_loop(member *self) {
    self->open = false;
    if (!self->loop)
        return 0;
    int error = pro_loop_state_of(self->loop) == PRO_LOOP_OPEN ? pro_loop_destroy(self->loop) : 0;
    pro_loop_release(self->loop);
    self->loop = NULL;
    return error;
}

void *pro__member_run(void *arg) {
    member *self = arg;
    pro_group *group = self->group;
    if (!start(self)) {
        pro__member_end(self);
        return NULL;
    }
    for (pro_time timeout; (timeout = next_turn_timeout(self)) > 0;) {
        int error = pro_loop_run_once(self->loop, timeout);
        if (error)
            pro_group_fail(self->loop, error);
    }
    int error = destroy_loop(self);
    error = self->error ? self->error : error;
    pro__group_note_error(group, error);
    if (group->options.on_end)
        group->options.on_end(self->index, error, group->options.arg);
    pro__member_end(self);
    return NULL;
}

void pro__member_end(member *self) {
    destroy_loop(self);
    self->thread_id = 0; /* the system will give it to another thread */
    pro__group_member_ended(self->group);
}
