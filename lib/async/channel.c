/* Channels. A send or receive is a select with one case. An item moves and its select completes
 * in the same step, which withdraws the other cases, so a cancel cannot lose an item. */
#include <proactor/channel.h>

#include "waitable.h"

#include <string.h>

struct pro_channel {
    waitable base;
    list senders;   /* of select_case; only while it is full */
    list receivers; /* only while it is empty */
    pro_channel_options options;
    size_t item_size;
    size_t capacity;
    size_t head;
    size_t depth;
    uint64_t dropped;
    max_align_t items[];
};

typedef struct selection selection;

typedef struct select_case {
    list_link link;
    selection *owner;
    pro_channel *channel;
    void *item;
    bool sends;
} select_case;

struct selection {
    pro_op *op;
    select_case *cases;
    size_t count;
    bool reports_index;
    select_case only;
};

static list *queue_of(const select_case *each) {
    return each->sends ? &each->channel->senders : &each->channel->receivers;
}

/* `chosen` is NULL for a cancel. */
static void complete(selection *select, const select_case *chosen, int error) {
    for (size_t i = 0; i < select->count; i++)
        if (list_is_linked(&select->cases[i].link))
            list_remove(queue_of(&select->cases[i]), &select->cases[i].link);
    pro_result result = {.error = error};
    if (select->reports_index) {
        result.type = PRO_VALUE_NUMBER;
        result.number = chosen ? chosen - select->cases : -1;
    }
    pro_op_finish(select->op, result);
}

static select_case *first_case(const list *waiting) {
    return waiting->first ? CONTAINER_OF(waiting->first, select_case, link) : NULL;
}

static void copy_item(const pro_channel *channel, void *to, const void *from) {
    if (channel->item_size && to && from)
        memmove(to, from, channel->item_size);
}

static void *item_at(pro_channel *channel, size_t position) {
    size_t index = channel->head + position;
    if (index >= channel->capacity)
        index -= channel->capacity;
    return (char *)channel->items + index * channel->item_size;
}

/* The item stays valid until the next one is queued. */
static void *dequeue(pro_channel *channel) {
    void *item = item_at(channel, 0);
    channel->head = channel->head + 1 == channel->capacity ? 0 : channel->head + 1;
    channel->depth--;
    return item;
}

static void drop_oldest(pro_channel *channel) {
    void *item = dequeue(channel);
    if (channel->options.drop)
        channel->options.drop(item, channel->options.drop_arg);
}

/* Both give PRO_EAGAIN where the request has to wait. */
static int attempt_send(pro_channel *channel, const void *item) {
    if (channel->base.closed)
        return PRO_ECLOSED;
    select_case *receiver = first_case(&channel->receivers);
    if (receiver) {
        copy_item(channel, receiver->item, item);
        complete(receiver->owner, receiver, 0);
        return 0;
    }
    if (channel->depth == channel->capacity) {
        if (channel->options.when_full != PRO_CHANNEL_DROP_OLDEST)
            return channel->options.when_full == PRO_CHANNEL_REFUSE ? PRO_EFULL : PRO_EAGAIN;
        channel->dropped++;
        drop_oldest(channel);
    }
    copy_item(channel, item_at(channel, channel->depth++), item);
    return 0;
}

static int attempt_receive(pro_channel *channel, void *item) {
    select_case *sender = first_case(&channel->senders);
    if (channel->depth) {
        copy_item(channel, item, dequeue(channel));
        if (sender)
            copy_item(channel, item_at(channel, channel->depth++), sender->item);
    } else if (sender) {
        copy_item(channel, item, sender->item);
    } else {
        return channel->base.closed ? PRO_EOF : PRO_EAGAIN;
    }
    if (sender)
        complete(sender->owner, sender, 0);
    return 0;
}

static bool is_usable(const pro_channel *channel, const void *item) {
    return channel && (item || !channel->item_size);
}

int pro_channel_try_send(pro_channel *channel, const void *item) {
    int error = is_usable(channel, item) ? attempt_send(channel, item) : PRO_EINVAL;
    return error == PRO_EAGAIN ? PRO_EFULL : error;
}

int pro_channel_try_recv(pro_channel *channel, void *item) {
    return is_usable(channel, item) ? attempt_receive(channel, item) : PRO_EINVAL;
}

static int add_case(selection *select, const pro_request *request) {
    pro_channel *channel = request->args[0].pointer;
    void *item = request->args[1].pointer;
    if (!is_usable(channel, item) || channel->base.loop != pro_op_loop(select->op))
        return PRO_EINVAL;
    channel->base.references++;
    select->cases[select->count++] = (select_case){
        .owner = select, .channel = channel, .item = item, .sends = request->args[2].number};
    return 0;
}

static int transfer_prepare(pro_op *op) {
    selection *select = pro_op_state(op);
    select->op = op;
    select->cases = &select->only;
    return add_case(select, pro_op_request(op));
}

static void select_start(pro_op *op) {
    selection *select = pro_op_state(op);
    for (size_t i = 0; i < select->count; i++) {
        select_case *each = &select->cases[i];
        int error = each->sends ? attempt_send(each->channel, each->item)
                                : attempt_receive(each->channel, each->item);
        if (error != PRO_EAGAIN) {
            complete(select, each, error);
            return;
        }
    }
    for (size_t i = 0; i < select->count; i++)
        list_append(queue_of(&select->cases[i]), &select->cases[i].link);
}

static void select_cancel(pro_op *op) {
    complete(pro_op_state(op), NULL, PRO_ECANCELED);
}

static void select_dispose(pro_op *op) {
    selection *select = pro_op_state(op);
    for (size_t i = 0; i < select->count; i++)
        pro__waitable_release(&select->cases[i].channel->base);
    if (select->reports_index)
        pro_loop_free(pro_op_loop(op), select->cases,
                      (size_t)pro_op_request(op)->args[1].size * sizeof(select_case));
}

static const pro_class transfer_class = {.name = "channel_transfer",
                                         .state_size = sizeof(selection),
                                         .prepare = transfer_prepare,
                                         .start = select_start,
                                         .cancel = select_cancel,
                                         .dispose = select_dispose};

static int select_prepare(pro_op *op) {
    selection *select = pro_op_state(op);
    const pro_request *cases = pro_op_request(op)->args[0].constant;
    size_t count = (size_t)pro_op_request(op)->args[1].size;
    if (!cases || !count || count > SIZE_MAX / sizeof(select_case))
        return PRO_EINVAL;
    select->op = op;
    select->reports_index = true;
    select->cases = pro_loop_allocate(pro_op_loop(op), count * sizeof(select_case));
    int error = select->cases ? 0 : PRO_ENOMEM;
    for (size_t i = 0; i < count; i++) {
        if (cases[i].kind != &transfer_class || cases[i].timeout || cases[i].deadline) {
            pro_request_discard(cases[i]);
            error = PRO_EINVAL;
        } else if (!error) {
            error = add_case(select, &cases[i]);
        }
    }
    return error;
}

/* A select always starts, so that an expired one reports -1 as well. */
static void select_start_unless_cancelled(pro_op *op) {
    if (!pro_op_cancelled(op))
        select_start(op);
}

static const pro_class select_class = {.name = "select",
                                       .state_size = sizeof(selection),
                                       .flags = PRO_CLASS_ALWAYS_STARTS,
                                       .prepare = select_prepare,
                                       .start = select_start_unless_cancelled,
                                       .cancel = select_cancel,
                                       .dispose = select_dispose};

pro_request pro_channel_send(pro_channel *channel, const void *item) {
    return (pro_request){.kind = &transfer_class,
                         .args = {{.pointer = channel}, {.constant = item}, {.number = true}}};
}

pro_request pro_channel_recv(pro_channel *channel, void *item) {
    return (pro_request){.kind = &transfer_class,
                         .args = {{.pointer = channel}, {.pointer = item}, {.number = false}}};
}

pro_request pro_select(const pro_request *cases, size_t count) {
    return (pro_request){.kind = &select_class, .args = {{.constant = cases}, {.size = count}}};
}

int pro_channel_create(pro_loop *loop, size_t item_size, size_t capacity,
                       const pro_channel_options *options, pro_channel **channel) {
    if (channel)
        *channel = NULL;
    pro_channel_options chosen = options ? *options : (pro_channel_options){0};
    if (!loop || !channel || (unsigned)chosen.when_full > PRO_CHANNEL_DROP_OLDEST ||
        (chosen.when_full == PRO_CHANNEL_DROP_OLDEST && !capacity))
        return PRO_EINVAL;
    pro_channel *made = pro__waitable_create(loop, sizeof *made, capacity, item_size);
    if (!made)
        return PRO_ENOMEM;
    made->options = chosen;
    made->item_size = item_size;
    made->capacity = capacity;
    *channel = made;
    return 0;
}

void pro_channel_close(pro_channel *channel) {
    if (!channel)
        return;
    channel->base.closed = true;
    for (select_case *sender; (sender = first_case(&channel->senders));)
        complete(sender->owner, sender, PRO_ECLOSED);
    for (select_case *receiver; (receiver = first_case(&channel->receivers));)
        complete(receiver->owner, receiver, PRO_EOF);
}

void pro_channel_destroy(pro_channel *channel) {
    if (!channel)
        return;
    pro_channel_close(channel);
    while (channel->depth)
        drop_oldest(channel);
    pro__waitable_release(&channel->base);
}

size_t pro_channel_depth(const pro_channel *channel) {
    return channel->depth;
}

uint64_t pro_channel_dropped(const pro_channel *channel) {
    return channel->dropped;
}
