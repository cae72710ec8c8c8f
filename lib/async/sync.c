/* Semaphores, mutexes and events. A permit goes straight to the first waiter, so none is free while
 * anyone waits, and a newcomer cannot overtake. */
#include <proactor/future.h>
#include <proactor/sync.h>

#include "waitable.h"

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

void pro_semaphore_destroy(pro_semaphore *semaphore) {
    pro__waitable_destroy((waitable *)semaphore);
}

bool pro_semaphore_try_acquire(pro_semaphore *semaphore) {
    if (!semaphore->available)
        return false;
    semaphore->available--;
    semaphore->held++;
    semaphore->base.references++;
    return true;
}

static void release_permit(void *semaphore) {
    pro_semaphore_release(semaphore);
}

static void grant_permits(pro_semaphore *semaphore) {
    for (pro_op *op; (op = first_waiter(&semaphore->base)) && pro_semaphore_try_acquire(semaphore);)
        pro__wait_finish(op, pro_result_of_pointer(semaphore, release_permit));
}

static int end_permit(pro_semaphore *semaphore, size_t returned) {
    if (!semaphore->held)
        return PRO_EINVAL;
    semaphore->held--;
    semaphore->available += returned;
    grant_permits(semaphore);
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
    if (permits > SIZE_MAX - semaphore->available - semaphore->held)
        return PRO_EINVAL;
    semaphore->available += permits;
    grant_permits(semaphore);
    return 0;
}

size_t pro_semaphore_available(const pro_semaphore *semaphore) {
    return semaphore->available;
}

size_t pro_semaphore_waiting(const pro_semaphore *semaphore) {
    return semaphore->base.waiter_count;
}

static void acquire_start(pro_op *op) {
    pro_semaphore *semaphore = pro__wait_enqueue(op);
    if (semaphore)
        grant_permits(semaphore);
}

pro_request pro_semaphore_acquire(pro_semaphore *semaphore) {
    static const pro_class kind = WAIT_CLASS("acquire", acquire_start, pro__wait_cancel);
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
    static const pro_class kind = WAIT_CLASS("event_wait", event_start, pro__wait_cancel);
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
