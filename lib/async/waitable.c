#include "waitable.h"

#include "base/hints.h"
#include "shared.h"

#include <string.h>

void *pro__waitable_create(pro_loop *loop, size_t size, size_t count, size_t item_size) {
    if (item_size && count > (SIZE_MAX - size) / item_size)
        return NULL;
    size_t total = size + count * item_size;
    waitable *object = pro_loop_allocate(loop, total);
    if (!object)
        return NULL;
    memset(object, 0, size);
    *object = (waitable){.loop = loop, .size = total, .references = 1};
    pro_loop_retain(loop);
    return object;
}

OUT_OF_LINE static void free_waitable(waitable *object) {
    pro_loop *loop = object->loop;
    if (object->cleanup)
        object->cleanup(object);
    pro_loop_free(loop, object, object->size);
    pro_loop_release(loop);
}

void pro__waitable_release(waitable *object) {
    if (!object)
        return;
    if (object->references > 1)
        object->references--;
    else if (object->shared)
        pro__shared_release(object);
    else
        free_waitable(object);
}

void pro__waitable_destroy(waitable *object) {
    if (!object)
        return;
    object->closed = true;
    pro__wait_finish_all(object, (pro_result){.error = PRO_ECLOSED});
    pro__waitable_release(object);
}

void pro__wait_finish_all(waitable *object, pro_result result) {
    for (pro_op *op; (op = first_waiter(object));)
        pro__wait_finish(op, result);
}

void pro__wait_finish(pro_op *op, pro_result result) {
    wait_entry *entry = pro_op_state(op);
    list_remove(&entry->object->waiters, &entry->link);
    entry->object->waiter_count--;
    pro_op_finish(op, result);
}

void *pro__wait_enqueue(pro_op *op) {
    wait_entry *entry = pro_op_state(op);
    waitable *object = entry->object;
    if (object->closed) {
        finish_with(op, PRO_ECLOSED);
        return NULL;
    }
    list_append(&object->waiters, &entry->link);
    object->waiter_count++;
    return object;
}

int pro__wait_prepare(pro_op *op) {
    waitable *object = pro_op_request(op)->args[0].pointer;
    if (!object || !waitable_serves(object, pro_op_loop(op)))
        return PRO_EINVAL;
    waitable_retain(object);
    *(wait_entry *)pro_op_state(op) = (wait_entry){.op = op, .object = object};
    return 0;
}

void pro__wait_cancel(pro_op *op) {
    pro__wait_finish(op, (pro_result){.error = PRO_ECANCELED});
}

void pro__wait_dispose(pro_op *op) {
    wait_entry *entry = pro_op_state(op);
    pro__waitable_release(entry->object);
}
