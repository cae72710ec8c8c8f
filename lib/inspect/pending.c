/* Finding and describing the ops that are in flight. */
#include "inspect/monitor.h"
#include "inspect/text.h"

#include <string.h>

const char *pro__op_kind(const op *self) {
    return self->request.kind->name ? self->request.kind->name : "unnamed";
}

static const char *state_of(const op *self) {
    if (self->phase == OP_HELD)
        return "held";
    if (self->phase == OP_QUEUED)
        return "queued";
    if (self->phase == OP_FINISHED)
        return "finished";
    if (self->paused)
        return "paused";
    if (self->buffer_wait)
        return "no buffer";
    if (self->calling)
        return self->tracked ? self->tracker->methods->state : "in kernel";
    return "waiting";
}

pro_op_info pro_op_describe(const pro_op *described) {
    if (!pro_in_flight(described))
        return (pro_op_info){0};
    const op *self = (const op *)described;
    return (pro_op_info){.kind = pro__op_kind(self),
                         .state = state_of(self),
                         .age = backend_now() - self->started_at,
                         .deadline = pro_op_deadline(described),
                         .bytes = self->result.bytes,
                         .handle = self->request.handle,
                         .handler = self->handler,
                         .arg = self->arg,
                         .cancelled = self->cancel_reason,
                         .background = self->request.flags & REQUEST_BACKGROUND};
}

static void visit_ops(const list *ops, pro_op_visitor *visit, void *arg) {
    LIST_FOR_EACH (link, ops)
        visit(op_public(CONTAINER_OF(link, op, link)), arg);
}

static void visit_handles(const list *handles, pro_op_visitor *visit, void *arg) {
    LIST_FOR_EACH (link, handles)
        for (int queue = 0; queue < QUEUE_NONE; queue++)
            visit_ops(&CONTAINER_OF(link, pro_handle, link)->queues[queue], visit, arg);
}

void pro_loop_each_op(const pro_loop *loop, pro_op_visitor *visit, void *arg) {
    if (!loop || !visit)
        return;
    visit_ops(&loop->ops, visit, arg);
    visit_ops(&loop->held, visit, arg);
    visit_handles(&loop->handles, visit, arg);
    visit_handles(&loop->draining, visit, arg);
}

/* By name, since several classes may share one. */
pro_kind_stats *pro__kind_entry(kind_table *table, const char *name) {
    pro_kind_stats *entries = table->entries;
    char key[PRO_NAME_SIZE] = "";
    pro__text_copy(key, sizeof key, name);
    for (size_t i = 0; i < table->count; i++)
        if (memcmp(entries[i].name, key, sizeof key) == 0)
            return &entries[i];
    if (table->count == PRO_KINDS_MAX)
        return &entries[PRO_KINDS_MAX - 1];
    if (table->count == table->capacity)
        return NULL;
    pro_kind_stats *added = &entries[table->count++];
    *added = (pro_kind_stats){.name = "other"};
    if (table->count < PRO_KINDS_MAX)
        memcpy(added->name, key, sizeof key);
    return added;
}

static void count_in_flight(pro_op *pending, void *table) {
    pro_kind_stats *entry = pro__kind_entry(table, pro__op_kind(op_of(pending)));
    if (entry)
        entry->in_flight++;
}

size_t pro_loop_get_kind_stats(const pro_loop *loop, pro_kind_stats *kinds, size_t capacity) {
    if (!loop || !kinds)
        return 0;
    kind_table table = {kinds, 0, capacity};
    const kind_table *measured = loop->monitor ? &loop->monitor->kinds : &(kind_table){0};
    for (; table.count < measured->count && table.count < capacity; table.count++)
        kinds[table.count] = measured->entries[table.count];
    pro_loop_each_op(loop, count_in_flight, &table);
    return table.count;
}
