/* Semaphores, mutexes and events. A permit goes straight to the first waiter, so none is free while
 * anyone waits, and a newcomer cannot overtake. A semaphore may be shared between loops. */
#include <proactor/sync.h>

#include "base/hints.h"
#include "core/awaiting.h"
#include "shared.h"

struct pro_semaphore {
    waitable base; /* each held permit has a reference */
    size_t available;
    size_t held;
};

struct pro_mutex {
    pro_semaphore semaphore;
};

struct pro_event {
    waitable base;
    bool set;
};

int pro_semaphore_create(pro_loop *loop, size_t permits, pro_semaphore **semaphore) {
    if (!semaphore)
        return PRO_EINVAL;
    *semaphore = loop ? pro__waitable_create(loop, sizeof **semaphore, 0, 0) : NULL;
    if (!*semaphore)
        return loop ? PRO_ENOMEM : PRO_EINVAL;
    (*semaphore)->available = permits;
    return 0;
}

int pro_semaphore_create_shared(pro_loop *loop, size_t permits, pro_semaphore **semaphore) {
    if (!semaphore)
        return PRO_EINVAL;
    *semaphore = pro__shared_create(loop, sizeof **semaphore, 0, 0);
    if (!*semaphore)
        return PRO_ENOMEM;
    (*semaphore)->available = permits;
    return 0;
}

void pro_semaphore_destroy(pro_semaphore *semaphore) {
    if (!semaphore)
        return;
    wakeups woken = {0};
    shared_lock(&semaphore->base);
    pro__shared_close(&semaphore->base, &woken);
    shared_unlock(&semaphore->base, &woken);
    pro__waitable_release(&semaphore->base);
}

static inline bool take_permit(pro_semaphore *semaphore) {
    if (!semaphore->available)
        return false;
    semaphore->available--;
    semaphore->held++;
    waitable_retain(&semaphore->base);
    return true;
}

OUT_OF_LINE static bool take_shared_permit(pro_semaphore *semaphore) {
    shared_lock(&semaphore->base);
    bool taken = take_permit(semaphore);
    shared_unlock(&semaphore->base, NULL);
    return taken;
}

bool pro_semaphore_try_acquire(pro_semaphore *semaphore) {
    return semaphore->base.shared ? take_shared_permit(semaphore) : take_permit(semaphore);
}

static void release_permit(void *semaphore) {
    pro_semaphore_release(semaphore);
}

static pro_result permit_of(pro_semaphore *semaphore) {
    return (pro_result){.type = PRO_VALUE_POINTER, .pointer = semaphore, .destroy = release_permit};
}

/* `woken` may be NULL unless the semaphore is shared. */
OUT_OF_LINE static void grant_permits(pro_semaphore *semaphore, wakeups *woken) {
    for (pro_op *op; (op = first_waiter(&semaphore->base)) && take_permit(semaphore);)
        shared_wait_finish(&semaphore->base, op, permit_of(semaphore), woken);
}

static inline bool put_permit(pro_semaphore *semaphore, size_t returned, wakeups *woken) {
    if (!semaphore->held)
        return false;
    semaphore->held--;
    semaphore->available += returned;
    if (semaphore->base.waiter_count)
        grant_permits(semaphore, woken);
    return true;
}

OUT_OF_LINE static bool put_shared_permit(pro_semaphore *semaphore, size_t returned) {
    wakeups woken = {0};
    shared_lock(&semaphore->base);
    bool was_held = put_permit(semaphore, returned, &woken);
    shared_unlock(&semaphore->base, &woken);
    return was_held;
}

static inline int end_permit(pro_semaphore *semaphore, size_t returned) {
    bool was_held = semaphore->base.shared ? put_shared_permit(semaphore, returned)
                                           : put_permit(semaphore, returned, NULL);
    if (!was_held)
        return PRO_EINVAL;
    pro__waitable_release(&semaphore->base);
    return 0;
}

int pro_semaphore_release(pro_semaphore *semaphore) {
    return end_permit(semaphore, 1);
}

int pro_semaphore_forget(pro_semaphore *semaphore) {
    return end_permit(semaphore, 0);
}

int pro_semaphore_add(pro_semaphore *semaphore, size_t permits) {
    wakeups woken = {0};
    shared_lock(&semaphore->base);
    bool fits = permits <= SIZE_MAX - semaphore->available - semaphore->held;
    if (fits) {
        semaphore->available += permits;
        grant_permits(semaphore, &woken);
    }
    shared_unlock(&semaphore->base, &woken);
    return fits ? 0 : PRO_EINVAL;
}

size_t pro_semaphore_available(const pro_semaphore *semaphore) {
    return shared_read(&semaphore->base, &semaphore->available);
}

size_t pro_semaphore_waiting(const pro_semaphore *semaphore) {
    return shared_read(&semaphore->base, &semaphore->base.waiter_count);
}

OUT_OF_LINE static void acquire_shared(pro_semaphore *semaphore, pro_op *op) {
    wakeups woken = {.starting = op};
    shared_lock(&semaphore->base);
    if (pro__shared_wait_enqueue(op, &woken))
        grant_permits(semaphore, &woken);
    shared_unlock(&semaphore->base, &woken);
}

static void acquire_start(pro_op *op) {
    pro_semaphore *semaphore = pro_op_request(op)->args[0].pointer;
    if (semaphore->base.shared)
        acquire_shared(semaphore, op);
    else if (!semaphore->base.closed && take_permit(semaphore))
        pro_op_finish(op, permit_of(semaphore));
    else
        pro__wait_enqueue(op);
}

pro_request pro_semaphore_acquire(pro_semaphore *semaphore) {
    static const pro_class kind = {.name = "acquire",
                                   .state_size = sizeof(shared_wait),
                                   .prepare = pro__wait_prepare,
                                   .start = acquire_start,
                                   .cancel = pro__shared_wait_cancel,
                                   .dispose = pro__wait_dispose};
    return (pro_request){.kind = &kind, .args = {{.pointer = semaphore}}};
}

int pro_mutex_create(pro_loop *loop, pro_mutex **mutex) {
    if (!mutex)
        return PRO_EINVAL;
    pro_semaphore *semaphore;
    int error = pro_semaphore_create(loop, 1, &semaphore);
    *mutex = (pro_mutex *)semaphore;
    return error;
}

void pro_mutex_destroy(pro_mutex *mutex) {
    pro__waitable_destroy((waitable *)mutex);
}

pro_request pro_mutex_lock(pro_mutex *mutex) {
    return pro_semaphore_acquire((pro_semaphore *)mutex);
}

bool pro_mutex_try_lock(pro_mutex *mutex) {
    return pro_semaphore_try_acquire(&mutex->semaphore);
}

int pro_mutex_unlock(pro_mutex *mutex) {
    return pro_semaphore_release(&mutex->semaphore);
}

int pro_event_create(pro_loop *loop, pro_event **event) {
    if (!event)
        return PRO_EINVAL;
    *event = loop ? pro__waitable_create(loop, sizeof **event, 0, 0) : NULL;
    if (!*event)
        return loop ? PRO_ENOMEM : PRO_EINVAL;
    return 0;
}

void pro_event_destroy(pro_event *event) {
    pro__waitable_destroy((waitable *)event);
}

static void event_start(pro_op *op) {
    pro_event *event = pro__wait_enqueue(op);
    if (event && event->set)
        pro__wait_finish(op, (pro_result){0});
}

pro_request pro_event_wait(pro_event *event) {
    static const pro_class kind =
        WAIT_CLASS("event_wait", CLASS_WAITS_FOR_OPS, event_start, pro__wait_cancel);
    return (pro_request){.kind = &kind, .args = {{.pointer = event}}};
}

void pro_event_set(pro_event *event) {
    event->set = true;
    pro__wait_finish_all(&event->base, (pro_result){0});
}

void pro_event_reset(pro_event *event) {
    event->set = false;
}

bool pro_event_is_set(const pro_event *event) {
    return event->set;
}
