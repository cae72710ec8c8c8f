/* The life of one loop of a group, and the way to it from other threads. */
#include "async/loop_load.h"
#include "group/group.h"
#include "os/cpus.h"

typedef struct membership {
    member *member;
} membership;

static void on_closing(pro_loop *loop, void *state) {
    (void)loop;
    member *self = ((membership *)state)->member;
    if (self)
        self->open = false;
}

static const pro_extension membership_extension = {.size = sizeof(membership),
                                                   .closing = on_closing};

static member *member_of(pro_loop *loop) {
    const membership *found = loop ? pro_loop_extension(loop, &membership_extension) : NULL;
    return found ? found->member : NULL;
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

/* Sending */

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

static void run_errand(pro_task *task) {
    errand *arrived = CONTAINER_OF(task, errand, task);
    arrived->member->counted++;
    arrived->run(arrived);
}

/* An inbox refuses a task only after its member has ceased to be open, so choosing again ends. */
int pro__member_send(pro_group *group, size_t index, errand *task) {
    for (;;) {
        member *chosen;
        int error = pro__member_choose(group, index, &chosen);
        if (error)
            return error;
        task->task.run = run_errand;
        task->member = chosen;
        chosen->load++;
        if (!pro_post_task(chosen->inbox, &task->task))
            return 0;
    }
}

/* Running */

int pro__member_create(member *self, const pro_loop_options *options, pro_reason *why) {
    int error = pro_loop_create(&self->loop, options, why);
    if (error)
        return error;
    pro_loop_retain(self->loop); /* a handler may destroy it */
    self->inbox = pro_loop_inbox(self->loop);
    membership *mark = pro_loop_extension(self->loop, &membership_extension);
    if (!mark)
        return PRO_ENOMEM;
    mark->member = self;
    self->open = true;
    return 0;
}

/* What to add to the member's load, modulo SIZE_MAX + 1, to bring it up to date. */
static size_t load_change(member *self) {
    size_t before = self->counted;
    self->counted = pro__loop_load(self->loop);
    return self->counted - before;
}

/* How long the next turn may wait. With 0 or less there is none. */
static pro_time between_turns(member *self) {
    if (!self->open || pro__loop_stop_wanted(self->loop) || self->group->phase >= GROUP_STOPPING)
        return 0;
    if (self->draining && !list_is_empty(&self->doors))
        return PRO_FOREVER; /* an accept that beats its cancel still brings a client */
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
        pro__member_abandon(self);
        return NULL;
    }
    for (pro_time limit; (limit = between_turns(self)) > 0;) {
        int error = pro_loop_run_once(self->loop, limit);
        if (error)
            pro_group_fail(self->loop, error);
    }
    int error = destroy_loop(self);
    error = self->error ? self->error : error;
    pro__group_note_error(group, error);
    if (group->options.on_end)
        group->options.on_end(self->index, error, group->options.arg);
    self->thread_id = 0; /* the system will give it to another thread */
    pro__group_member_ended(group);
    return NULL;
}

void pro__member_abandon(member *self) {
    destroy_loop(self);
    self->thread_id = 0;
    pro__group_member_ended(self->group);
}
