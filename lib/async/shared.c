#include "shared.h"

#include "os/system.h"

#include <stdatomic.h>
#include <string.h>

/* It comes first in the block, and the waitable follows. */
typedef struct sharing {
    os_mutex mutex;
    atomic_size_t references;
    pro_allocator allocator;
    max_align_t object[];
} sharing;

void *pro__shared_create(pro_loop *loop, size_t size, size_t count, size_t item_size) {
    size_t fixed = sizeof(sharing) + size;
    if (item_size && count > (SIZE_MAX - fixed) / item_size)
        return NULL;
    size_t total = fixed + count * item_size;
    pro_allocator allocator = pro__allocator_or_default(loop ? pro_loop_allocator(loop) : NULL);
    sharing *shared = allocator_take(&allocator, total);
    if (!shared)
        return NULL;
    *shared = (sharing){.references = 1, .allocator = allocator};
    pro__os_mutex_init(&shared->mutex);
    waitable *object = memset(shared->object, 0, size);
    *object = (waitable){.shared = shared, .size = total};
    return object;
}

void pro__shared_retain(waitable *object) {
    atomic_fetch_add_explicit(&object->shared->references, 1, memory_order_relaxed);
}

void pro__shared_release(waitable *object) {
    sharing *shared = object->shared;
    if (atomic_fetch_sub_explicit(&shared->references, 1, memory_order_acq_rel) != 1)
        return;
    pro__os_mutex_destroy(&shared->mutex);
    allocator_give(&shared->allocator, shared, object->size);
}

const pro_allocator *pro__shared_allocator(const waitable *object) {
    return &object->shared->allocator;
}

void pro__shared_lock(const waitable *object) {
    pro__os_lock(&object->shared->mutex);
}

void pro__shared_unlock(const waitable *object) {
    pro__os_unlock(&object->shared->mutex);
}

void pro__wakeups_add(wakeups *woken, wakeup *added) {
    added->task.next = NULL;
    *(woken->first ? &woken->last->next : &woken->first) = &added->task;
    woken->last = &added->task;
}

/* The op and its loop may be gone before the post has returned, hence the reference. */
void pro__wakeups_send(wakeups *woken) {
    for (pro_task *task; (task = woken->first);) {
        woken->first = task->next;
        pro_loop *loop = pro_op_loop(CONTAINER_OF(task, wakeup, task)->op);
        if (woken->starting && pro_op_loop(woken->starting) == loop) {
            pro_defer(loop, task);
            continue;
        }
        pro_inbox *inbox = pro_loop_inbox(loop);
        pro_post_task(inbox, task);
        pro_inbox_release(inbox);
    }
}

static void finish_woken(pro_task *task) {
    shared_wait *wait = CONTAINER_OF(task, shared_wait, wakeup.task);
    pro_op_finish(wait->entry.op, wait->result);
}

static void dequeue(wait_entry *entry) {
    list_remove(&entry->object->waiters, &entry->link);
    entry->object->waiter_count--;
}

static void finish_dequeued(shared_wait *wait, pro_result result, wakeups *woken) {
    if (!wait->entry.object->shared || wait->entry.op == woken->starting) {
        pro_op_finish(wait->entry.op, result);
        return;
    }
    wait->result = result;
    wait->wakeup = (wakeup){.task.run = finish_woken, .op = wait->entry.op};
    pro__wakeups_add(woken, &wait->wakeup);
}

bool pro__shared_wait_enqueue(pro_op *op, wakeups *woken) {
    shared_wait *wait = pro_op_state(op);
    if (!wait->entry.object->closed)
        return pro__wait_enqueue(op);
    finish_dequeued(wait, (pro_result){.error = PRO_ECLOSED}, woken);
    return false;
}

void pro__shared_wait_finish(pro_op *op, pro_result result, wakeups *woken) {
    shared_wait *wait = pro_op_state(op);
    dequeue(&wait->entry);
    finish_dequeued(wait, result, woken);
}

void pro__shared_close(waitable *object, wakeups *woken) {
    object->closed = true;
    for (pro_op *op; (op = first_waiter(object));)
        pro__shared_wait_finish(op, (pro_result){.error = PRO_ECLOSED}, woken);
}

void pro__shared_wait_cancel(pro_op *op) {
    wait_entry *entry = pro_op_state(op);
    shared_lock(entry->object);
    bool was_waiting = list_is_linked(&entry->link);
    if (was_waiting)
        dequeue(entry);
    shared_unlock(entry->object, NULL);
    if (was_waiting)
        finish_with(op, PRO_ECANCELED);
}
