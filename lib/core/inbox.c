/* Senders fill one batch while the loop runs the other, so the loop takes the lock once per turn at
 * most, and only a loop that is asleep costs a sender a system call. */
#include "core/inbox.h"

#include <stdatomic.h>

typedef struct post {
    pro_post_fn *function;
    void *arg;
} post;

typedef struct post_batch {
    post *posts;
    size_t count;
    size_t capacity;
} post_batch;

struct pro_inbox {
    atomic_bool has_mail;
    atomic_bool asleep;
    atomic_size_t references;
    pro_allocator allocator;
    os_waker waker;
    size_t limit;
    post_batch spare; /* the loop's alone */

    os_mutex mutex; /* guards the rest */
    post_batch filling;
    task_queue tasks;
    pro_loop_state state;
};

int pro__inbox_create(pro_inbox **created, const pro_allocator *allocator, size_t limit) {
    pro_inbox *inbox = allocator_take(allocator, sizeof *inbox);
    if (!inbox)
        return PRO_ENOMEM;
    *inbox = (pro_inbox){.references = 1, .allocator = *allocator, .limit = limit};
    int error = pro__os_waker_open(&inbox->waker);
    if (error) {
        allocator_give(allocator, inbox, sizeof *inbox);
        return pro_error_from_native(-error);
    }
    pro__os_mutex_init(&inbox->mutex);
    *created = inbox;
    return 0;
}

pro_inbox *pro_inbox_retain(pro_inbox *inbox) {
    if (inbox)
        atomic_fetch_add_explicit(&inbox->references, 1, memory_order_relaxed);
    return inbox;
}

void pro_inbox_release(pro_inbox *inbox) {
    if (!inbox || atomic_fetch_sub_explicit(&inbox->references, 1, memory_order_acq_rel) != 1)
        return;
    pro__os_waker_close(&inbox->waker);
    pro__os_mutex_destroy(&inbox->mutex);
    allocator_give(&inbox->allocator, inbox->spare.posts, inbox->spare.capacity * sizeof(post));
    allocator_give(&inbox->allocator, inbox->filling.posts, inbox->filling.capacity * sizeof(post));
    allocator_give(&inbox->allocator, inbox, sizeof *inbox);
}

/* The loop sets `asleep` and then reads `has_mail`; this does the reverse, so one sees the other.
 * What was just sent may drop the sender's own reference, hence one more for the signal. */
static int unlock_and_announce(pro_inbox *inbox, int error) {
    bool wake = !error && !atomic_load_explicit(&inbox->has_mail, memory_order_relaxed) &&
                !atomic_exchange(&inbox->has_mail, true) && atomic_load(&inbox->asleep);
    if (wake)
        pro_inbox_retain(inbox);
    pro__os_unlock(&inbox->mutex);
    if (wake) {
        pro__os_waker_signal(&inbox->waker);
        pro_inbox_release(inbox);
    }
    return error;
}

static int make_room(pro_inbox *inbox) {
    post_batch *batch = &inbox->filling;
    if (batch->count >= inbox->limit)
        return PRO_EFULL;
    if (batch->count < batch->capacity)
        return 0;
    size_t capacity = batch->capacity ? batch->capacity * 2 : 64;
    post *posts = pro__allocator_grow(&inbox->allocator, batch->posts,
                                      batch->capacity * sizeof(post), capacity * sizeof(post));
    if (!posts)
        return PRO_ENOMEM;
    batch->posts = posts;
    batch->capacity = capacity;
    return 0;
}

int pro_post(pro_inbox *inbox, pro_post_fn *function, void *arg) {
    if (!inbox || !function)
        return PRO_EINVAL;
    pro__os_lock(&inbox->mutex);
    int error = inbox->state == PRO_LOOP_OPEN ? make_room(inbox) : PRO_ECLOSED;
    if (!error)
        inbox->filling.posts[inbox->filling.count++] = (post){function, arg};
    return unlock_and_announce(inbox, error);
}

int pro_post_task(pro_inbox *inbox, pro_task *task) {
    if (!inbox || !task || !task->run)
        return PRO_EINVAL;
    pro__os_lock(&inbox->mutex);
    int error = inbox->state == PRO_LOOP_CLOSED ? PRO_ECLOSED : 0;
    if (!error)
        task_queue_push(&inbox->tasks, task);
    return unlock_and_announce(inbox, error);
}

const os_waker *pro__inbox_waker(const pro_inbox *inbox) {
    return &inbox->waker;
}

bool pro__inbox_has_mail(const pro_inbox *inbox) {
    return atomic_load(&inbox->has_mail);
}

size_t pro__inbox_depth(pro_inbox *inbox) {
    pro__os_lock(&inbox->mutex);
    size_t depth = inbox->filling.count;
    pro__os_unlock(&inbox->mutex);
    return depth;
}

bool pro__inbox_may_sleep(pro_inbox *inbox) {
    atomic_store(&inbox->asleep, true);
    return !pro__inbox_has_mail(inbox);
}

void pro__inbox_deliver(pro_inbox *inbox, pro_loop *loop) {
    atomic_store_explicit(&inbox->asleep, false, memory_order_relaxed);
    if (!pro__inbox_has_mail(inbox))
        return;
    pro__os_lock(&inbox->mutex);
    post_batch batch = inbox->filling;
    task_queue tasks = inbox->tasks;
    inbox->filling = inbox->spare;
    inbox->tasks = (task_queue){0};
    atomic_store_explicit(&inbox->has_mail, false, memory_order_relaxed);
    pro__os_unlock(&inbox->mutex);

    inbox->spare = (post_batch){batch.posts, 0, batch.capacity};
    while (tasks.count)
        pro_defer(loop, task_queue_pop(&tasks));
    for (size_t i = 0; i < batch.count; i++) {
        batch.posts[i].function(loop, batch.posts[i].arg);
        loop_clear_context(loop);
    }
}

void pro__inbox_refuse_posts(pro_inbox *inbox) {
    pro__os_lock(&inbox->mutex);
    inbox->state = PRO_LOOP_CLOSING;
    pro__os_unlock(&inbox->mutex);
}

bool pro__inbox_close(pro_inbox *inbox) {
    pro__os_lock(&inbox->mutex);
    bool empty = !pro__inbox_has_mail(inbox);
    if (empty)
        inbox->state = PRO_LOOP_CLOSED;
    pro__os_unlock(&inbox->mutex);
    return empty;
}
