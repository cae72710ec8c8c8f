#include "waitable.h"

#include <string.h>

void *pro__waitable_create(pro_loop *loop, size_t size, size_t zeroed) {
    waitable *object = pro_loop_allocate(loop, size);
    if (!object)
        return NULL;
    memset(object, 0, zeroed);
    *object = (waitable){.loop = loop, .size = size, .references = 1};
    pro_loop_retain(loop);
    return object;
}

void pro__waitable_release(waitable *object) {
    if (!object || --object->references)
        return;
    pro_loop *loop = object->loop;
    if (object->cleanup)
        object->cleanup(object);
    pro_loop_free(loop, object, object->size);
    pro_loop_release(loop);
}

void pro__waitable_close(waitable *object) {
    object->closed = true;
    for (pro_op *op; (op = line_first(object));)
        pro__line_finish(op, (pro_result){.error = PRO_ECLOSED});
}

void pro__line_finish(pro_op *op, pro_result result) {
    line_place *place = pro_op_state(op);
    list_remove(&place->object->line, &place->link);
    place->object->line_length--;
    pro_op_finish(op, result);
}

void *pro__line_join(pro_op *op) {
    line_place *place = pro_op_state(op);
    waitable *object = place->object;
    if (object->closed) {
        finish_with(op, PRO_ECLOSED);
        return NULL;
    }
    list_append(&object->line, &place->link);
    object->line_length++;
    return object;
}

int pro__line_prepare(pro_op *op) {
    waitable *object = pro_op_request(op)->args[0].pointer;
    if (!object || object->loop != pro_op_loop(op))
        return PRO_EINVAL;
    object->references++;
    *(line_place *)pro_op_state(op) = (line_place){.op = op, .object = object};
    return 0;
}

void pro__line_cancel(pro_op *op) {
    pro__line_finish(op, (pro_result){.error = PRO_ECANCELED});
}

void pro__line_dispose(pro_op *op) {
    line_place *place = pro_op_state(op);
    pro__waitable_release(place->object);
}
