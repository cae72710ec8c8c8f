/* Posts go through a ring: a sender claims a slot with one compare-and-swap and then fills it. The
 * same word says whether the loop is asleep or closing, so that swap is all that a sender
 * synchronises on, and only the first to find the loop asleep makes a system call. Tasks, which
 * bring their own storage and cannot be refused, wait in a list under a lock. */
#include "core/inbox.h"
#include "os/substitute.h"

#include <stdatomic.h>
#include <string.h>

#define GATHER_TIME (4 * PRO_MICROSECOND)

enum {
    STREAM_LEAST = 4,
    GATHER_ENOUGH = 256,
    CACHE_LINE = 128 /* some processors fetch lines in pairs */
};

/* The parts of `tail`. */
enum {
    TAIL_ASLEEP = 1 << 0,
    TAIL_CLOSING = 1 << 1,
    TAIL_ONE_POST = 1 << 2 /* the rest counts the slots ever claimed */
};

typedef struct post {
    _Atomic(pro_post_fn *) function; /* NULL until the slot is filled */
    void *arg;
} post;

/* What senders write, what the loop writes and what neither does are on separate cache lines. */
struct pro_inbox {
    _Atomic(post *) ring; /* allocated by the first post */
    size_t capacity;      /* a power of two, and at least `limit` */
    size_t limit;
    pro_allocator allocator;
    os_waker waker;

    char apart_from_senders[CACHE_LINE];
    _Atomic uint64_t tail;
    _Atomic uint64_t known_head; /* a past `head`, which spares senders the loop's line */

    char apart_from_loop[CACHE_LINE];
    _Atomic uint64_t head; /* the posts ever taken */
    bool streaming;        /* the last delivery found several */

    char apart_from_tasks[CACHE_LINE];
    atomic_size_t references;
    atomic_bool has_tasks;
    os_mutex mutex; /* guards the rest */
    task_queue tasks;
    bool closed;
};

int pro__inbox_create(pro_inbox **created, const pro_allocator *allocator, size_t limit) {
    pro_inbox *inbox = allocator_take(allocator, sizeof *inbox);
    if (!inbox)
        return PRO_ENOMEM;
    *inbox = (pro_inbox){.references = 1, .allocator = *allocator, .limit = limit, .capacity = 1};
    while (inbox->capacity < limit)
        inbox->capacity *= 2;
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
    allocator_give(&inbox->allocator, inbox->ring, inbox->capacity * sizeof(post));
    allocator_give(&inbox->allocator, inbox, sizeof *inbox);
}

/* Senders. What they send may drop their own reference, so one that must wake the loop afterwards
 * takes another first. */

static void wake_and_release(pro_inbox *inbox) {
    pro__os_waker_signal(&inbox->waker);
    pro_inbox_release(inbox);
}

static int make_ring(pro_inbox *inbox) {
    if (atomic_load(&inbox->tail) & TAIL_CLOSING)
        return PRO_ECLOSED;
    size_t size = inbox->capacity * sizeof(post);
    post *ring = allocator_take(&inbox->allocator, size);
    if (!ring)
        return PRO_ENOMEM;
    memset(ring, 0, size);
    post *none = NULL;
    if (!atomic_compare_exchange_strong(&inbox->ring, &none, ring))
        allocator_give(&inbox->allocator, ring, size);
    return 0;
}

/* A stale `position` may be behind the head. It passes, and then loses the swap. */
static bool has_room(pro_inbox *inbox, uint64_t position) {
    if (position < atomic_load_explicit(&inbox->known_head, memory_order_acquire) + inbox->limit)
        return true;
    uint64_t head = atomic_load_explicit(&inbox->head, memory_order_acquire);
    atomic_store_explicit(&inbox->known_head, head, memory_order_release);
    return position < head + inbox->limit;
}

int pro_post(pro_inbox *inbox, pro_post_fn *function, void *arg) {
    if (!inbox || !function)
        return PRO_EINVAL;
    post *ring;
    while (!(ring = atomic_load_explicit(&inbox->ring, memory_order_acquire))) {
        int error = make_ring(inbox);
        if (error)
            return error;
    }
    uint64_t tail = atomic_load_explicit(&inbox->tail, memory_order_relaxed);
    do {
        if (tail & TAIL_CLOSING)
            return PRO_ECLOSED;
        if (!has_room(inbox, tail / TAIL_ONE_POST)) {
            if (os_is_simulated()) /* or a sender that keeps trying would never let the loop run */
                pro__os_thread_yield();
            return PRO_EFULL;
        }
    } while (!atomic_compare_exchange_weak(&inbox->tail, &tail,
                                           (tail + TAIL_ONE_POST) & ~(uint64_t)TAIL_ASLEEP));

    bool wake = tail & TAIL_ASLEEP;
    if (wake)
        pro_inbox_retain(inbox);
    post *slot = &ring[tail / TAIL_ONE_POST & (inbox->capacity - 1)];
    slot->arg = arg;
    atomic_store_explicit(&slot->function, function, memory_order_release);
    if (wake)
        wake_and_release(inbox);
    return 0;
}

static bool take_asleep_mark(pro_inbox *inbox) {
    return atomic_load(&inbox->tail) & TAIL_ASLEEP &&
           atomic_fetch_and(&inbox->tail, ~(uint64_t)TAIL_ASLEEP) & TAIL_ASLEEP;
}

/* The loop marks itself asleep and then looks for tasks; this does the reverse, so one of the two
 * sees the other. */
int pro_post_task(pro_inbox *inbox, pro_task *task) {
    if (!inbox || !task || !task->run)
        return PRO_EINVAL;
    pro__os_lock(&inbox->mutex);
    if (inbox->closed) {
        pro__os_unlock(&inbox->mutex);
        return PRO_ECLOSED;
    }
    task_queue_push(&inbox->tasks, task);
    bool wake = false;
    if (inbox->tasks.count == 1) {
        atomic_store(&inbox->has_tasks, true);
        wake = take_asleep_mark(inbox);
    }
    if (wake)
        pro_inbox_retain(inbox);
    pro__os_unlock(&inbox->mutex);
    if (wake)
        wake_and_release(inbox);
    return 0;
}

/* The loop */

bool pro__inbox_is_shared(const pro_inbox *inbox) {
    return atomic_load_explicit(&inbox->references, memory_order_acquire) > 1;
}

const os_waker *pro__inbox_waker(const pro_inbox *inbox) {
    return &inbox->waker;
}

static size_t posts_waiting(const pro_inbox *inbox) {
    return (size_t)(atomic_load(&inbox->tail) / TAIL_ONE_POST -
                    atomic_load_explicit(&inbox->head, memory_order_relaxed));
}

bool pro__inbox_has_messages(const pro_inbox *inbox) {
    return atomic_load(&inbox->has_tasks) || posts_waiting(inbox);
}

size_t pro__inbox_depth(pro_inbox *inbox) {
    return posts_waiting(inbox);
}

/* A loop on the heels of a fast sender takes each cache line from it several times, which slows
 * both. So with nothing else to do, it lets such a sender get ahead. */
static void let_posts_gather(void) {
    for (pro_time end = backend_now() + GATHER_TIME; backend_now() < end;)
        os_pause();
}

bool pro__inbox_may_sleep(pro_inbox *inbox) {
    if (atomic_load(&inbox->has_tasks))
        return false;
    size_t waiting = posts_waiting(inbox);
    if (waiting && inbox->streaming && waiting < GATHER_ENOUGH && waiting < inbox->limit / 4)
        let_posts_gather();
    if (waiting)
        return false;
    atomic_fetch_or(&inbox->tail, TAIL_ASLEEP);
    return !pro__inbox_has_messages(inbox);
}

static void defer_tasks(pro_inbox *inbox, pro_loop *loop) {
    pro__os_lock(&inbox->mutex);
    task_queue tasks = inbox->tasks;
    inbox->tasks = (task_queue){0};
    atomic_store_explicit(&inbox->has_tasks, false, memory_order_relaxed);
    pro__os_unlock(&inbox->mutex);
    while (tasks.count)
        loop_make_ready(loop, task_queue_pop(&tasks));
}

/* A slot that is claimed but not yet filled stays messages, so the loop comes back for it without
 * sleeping. If it is the first, its sender may have been preempted, perhaps by this thread. */
static void run_posts(pro_inbox *inbox, pro_loop *loop, size_t count) {
    post *ring = atomic_load_explicit(&inbox->ring, memory_order_acquire);
    uint64_t head = atomic_load_explicit(&inbox->head, memory_order_relaxed);
    for (size_t i = 0; i < count; i++) {
        post *slot = &ring[head & (inbox->capacity - 1)];
        pro_post_fn *function = atomic_load_explicit(&slot->function, memory_order_acquire);
        if (!function) {
            if (!i)
                pro__os_thread_yield();
            return;
        }
        void *arg = slot->arg;
        atomic_store_explicit(&slot->function, NULL, memory_order_relaxed);
        atomic_store_explicit(&inbox->head, ++head, memory_order_release);
        loop_run_post(loop, function, arg);
    }
}

void pro__inbox_deliver(pro_inbox *inbox, pro_loop *loop) {
    take_asleep_mark(inbox);
    if (atomic_load(&inbox->has_tasks))
        defer_tasks(inbox, loop);
    size_t count = posts_waiting(inbox);
    inbox->streaming = count >= STREAM_LEAST;
    if (count)
        run_posts(inbox, loop, count);
}

void pro__inbox_refuse_posts(pro_inbox *inbox) {
    atomic_fetch_or(&inbox->tail, TAIL_CLOSING);
}

bool pro__inbox_close(pro_inbox *inbox) {
    pro__os_lock(&inbox->mutex);
    bool empty = inbox->closed = !pro__inbox_has_messages(inbox);
    pro__os_unlock(&inbox->mutex);
    return empty;
}
