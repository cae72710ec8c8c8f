/* Channels. A send or receive is a select with one case. An item moves and its select is decided in
 * the same step, so a cancel cannot lose an item.
 *
 * A select on its loop's own channels also completes in that step, which withdraws its other cases.
 * One with a shared channel may be decided by any thread: the first to set `claimed`. Its own
 * thread then withdraws the other cases, and until then they are passed over. No two channels are
 * ever locked at once. */
#include <proactor/channel.h>

#include "base/hints.h"
#include "shared.h"

#include <stdatomic.h>
#include <string.h>

/* A dropped item of up to this size is copied to the stack. */
enum {
    SMALL_ITEM_MAX = 256
};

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
    bool has_shared;
    atomic_bool claimed;
    int error; /* this and `chosen` are set by whoever claimed it */
    const select_case *chosen;
    wakeup wakeup;
    select_case only;
};

static list *queue_of(const select_case *each) {
    return each->sends ? &each->channel->senders : &each->channel->receivers;
}

static inline bool claim(selection *select) {
    return !select->has_shared || !atomic_exchange(&select->claimed, true);
}

OUT_OF_LINE static void withdraw(selection *select) {
    for (size_t i = 0; i < select->count; i++) {
        select_case *each = &select->cases[i];
        shared_lock(&each->channel->base);
        if (list_is_linked(&each->link))
            list_remove(queue_of(each), &each->link);
        shared_unlock(&each->channel->base, NULL);
    }
}

/* For a select that is in no queue. `chosen` is NULL for a cancel. */
static void complete(selection *select, const select_case *chosen, int error) {
    pro_result result = {.error = error};
    if (select->reports_index) {
        result.type = PRO_VALUE_NUMBER;
        result.number = chosen ? chosen - select->cases : -1;
    }
    pro_op_finish(select->op, result);
}

static void complete_decided(selection *select) {
    if (select->count > 1)
        withdraw(select);
    complete(select, select->chosen, select->error);
}

static void on_woken(pro_task *task) {
    complete_decided(CONTAINER_OF(task, selection, wakeup.task));
}

/* Takes the first case that is still undecided out of a queue. The caller must `decide` it. */
static inline select_case *claim_first(list *waiting) {
    for (list_link *link; (link = list_pop(waiting));) {
        select_case *first = CONTAINER_OF(link, select_case, link);
        if (claim(first->owner))
            return first;
    }
    return NULL;
}

/* `woken` is NULL for a channel that is not shared, whose selects are all on this thread. */
static void decide(select_case *chosen, int error, wakeups *woken) {
    selection *select = chosen->owner;
    select->chosen = chosen;
    select->error = error;
    if (!select->has_shared)
        complete_decided(select);
    else if (woken)
        pro__wakeups_add(woken, &select->wakeup);
    else
        pro_defer(pro_op_loop(select->op), &select->wakeup.task);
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

static void drop(const pro_channel *channel, void *item) {
    if (channel->options.drop)
        channel->options.drop(item, channel->options.drop_arg);
}

/* Room for a dropped item, so that the program's `drop` can run after the lock is released. */
typedef struct eviction {
    void *item;
    bool happened;
} eviction;

/* Without `evicted`, the item is dropped in place. */
static void drop_oldest(pro_channel *channel, eviction *evicted) {
    channel->dropped++;
    if (!evicted) {
        drop(channel, dequeue(channel));
        return;
    }
    copy_item(channel, evicted->item, dequeue(channel));
    evicted->happened = true;
}

/* Both give PRO_EAGAIN where the request has to wait. */
static inline int send_locked(pro_channel *channel, const void *item, eviction *evicted,
                              wakeups *woken) {
    if (channel->base.closed)
        return PRO_ECLOSED;
    select_case *receiver = claim_first(&channel->receivers);
    if (receiver) {
        copy_item(channel, receiver->item, item);
        decide(receiver, 0, woken);
        return 0;
    }
    if (channel->depth == channel->capacity) {
        if (channel->options.when_full != PRO_CHANNEL_DROP_OLDEST)
            return channel->options.when_full == PRO_CHANNEL_REFUSE ? PRO_EFULL : PRO_EAGAIN;
        drop_oldest(channel, evicted);
    }
    copy_item(channel, item_at(channel, channel->depth++), item);
    return 0;
}

static inline int receive_locked(pro_channel *channel, void *item, wakeups *woken) {
    select_case *sender = claim_first(&channel->senders);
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
        decide(sender, 0, woken);
    return 0;
}

/* Performs a case if it need not wait. Otherwise it gives PRO_EAGAIN, and queues the case if that
 * is the only one of its select. */
static inline int attempt_locked(select_case *each, eviction *evicted, wakeups *woken) {
    int error = each->sends ? send_locked(each->channel, each->item, evicted, woken)
                            : receive_locked(each->channel, each->item, woken);
    if (error == PRO_EAGAIN && each->owner && each->owner->count == 1)
        list_append(queue_of(each), &each->link);
    return error;
}

static int lock_and_attempt(select_case *each, eviction *evicted) {
    const waitable *channel = &each->channel->base;
    wakeups woken = {.starting = each->owner ? each->owner->op : NULL};
    shared_lock(channel);
    int error = attempt_locked(each, evicted, &woken);
    shared_unlock(channel, &woken);
    return error;
}

/* A receiver may destroy the channel as soon as it has the item, hence the reference. */
static int attempt_and_drop(select_case *each) {
    pro_channel *channel = each->channel;
    const pro_allocator *allocator = pro__shared_allocator(&channel->base);
    max_align_t small[SMALL_ITEM_MAX / sizeof(max_align_t)];
    bool is_small = channel->item_size <= sizeof small;
    eviction evicted = {.item = is_small ? small : allocator_take(allocator, channel->item_size)};
    if (!evicted.item)
        return PRO_ENOMEM;
    waitable_retain(&channel->base);
    int error = lock_and_attempt(each, &evicted);
    if (evicted.happened)
        drop(channel, evicted.item);
    if (!is_small)
        allocator_give(allocator, evicted.item, channel->item_size);
    pro__waitable_release(&channel->base);
    return error;
}

OUT_OF_LINE static int attempt_shared(select_case *each) {
    const pro_channel_options *options = &each->channel->options;
    bool may_drop = each->sends && options->drop && options->when_full == PRO_CHANNEL_DROP_OLDEST;
    return may_drop ? attempt_and_drop(each) : lock_and_attempt(each, NULL);
}

OUT_OF_LINE static int try_shared(pro_channel *channel, void *item, bool sends) {
    return attempt_shared(&(select_case){.channel = channel, .item = item, .sends = sends});
}

static bool is_usable(const pro_channel *channel, const void *item) {
    return channel && (item || !channel->item_size);
}

int pro_channel_try_send(pro_channel *channel, const void *item) {
    if (!is_usable(channel, item))
        return PRO_EINVAL;
    int error = channel->base.shared ? try_shared(channel, (void *)item, true)
                                     : send_locked(channel, item, NULL, NULL);
    return error == PRO_EAGAIN ? PRO_EFULL : error;
}

int pro_channel_try_recv(pro_channel *channel, void *item) {
    if (!is_usable(channel, item))
        return PRO_EINVAL;
    return channel->base.shared ? try_shared(channel, item, false)
                                : receive_locked(channel, item, NULL);
}

static int add_case(selection *select, const pro_request *request) {
    pro_channel *channel = request->args[0].pointer;
    void *item = request->args[1].pointer;
    if (!is_usable(channel, item) || !waitable_serves(&channel->base, pro_op_loop(select->op)))
        return PRO_EINVAL;
    waitable_retain(&channel->base);
    if (channel->base.shared) {
        select->has_shared = true;
        select->wakeup = (wakeup){.task.run = on_woken, .op = select->op};
    }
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

/* Whether a case that had to wait no longer has to, because of another thread. */
static bool has_become_ready(const select_case *each) {
    const pro_channel *channel = each->channel;
    if (channel->base.closed || (each->sends ? channel->depth < channel->capacity : channel->depth))
        return true;
    LIST_FOR_EACH (link, each->sends ? &channel->receivers : &channel->senders) {
        const selection *other = CONTAINER_OF(link, select_case, link)->owner;
        if (other != each->owner && !other->claimed)
            return true;
    }
    return false;
}

/* Queues every case. False, with none queued, if they must be attempted again. */
static bool enqueue_cases(selection *select) {
    bool ready = false;
    for (size_t i = 0; i < select->count && !ready; i++) {
        select_case *each = &select->cases[i];
        shared_lock(&each->channel->base);
        ready = each->channel->base.shared && has_become_ready(each);
        if (!ready)
            list_append(queue_of(each), &each->link);
        shared_unlock(&each->channel->base, NULL);
    }
    if (!ready || !claim(select))
        return true;
    withdraw(select);
    select->claimed = false;
    return false;
}

/* Whether it completed the select. */
static inline bool attempt(select_case *each) {
    int error =
        each->channel->base.shared ? attempt_shared(each) : attempt_locked(each, NULL, NULL);
    if (error != PRO_EAGAIN)
        complete(each->owner, each, error);
    return error != PRO_EAGAIN;
}

static void transfer_start(pro_op *op) {
    attempt(&((selection *)pro_op_state(op))->only);
}

static void select_start(pro_op *op) {
    selection *select = pro_op_state(op);
    do {
        for (size_t i = 0; i < select->count; i++)
            if (attempt(&select->cases[i]))
                return;
    } while (select->count > 1 && !enqueue_cases(select));
}

/* If another thread has decided the select, its wake-up is on the way. */
static void select_cancel(pro_op *op) {
    selection *select = pro_op_state(op);
    if (!claim(select))
        return;
    withdraw(select);
    complete(select, NULL, PRO_ECANCELED);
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
                                         .start = transfer_start,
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

static int create(pro_loop *loop, bool shared, size_t item_size, size_t capacity,
                  const pro_channel_options *options, pro_channel **channel) {
    if (channel)
        *channel = NULL;
    pro_channel_options chosen = options ? *options : (pro_channel_options){0};
    if ((!loop && !shared) || !channel || (unsigned)chosen.when_full > PRO_CHANNEL_DROP_OLDEST ||
        (chosen.when_full == PRO_CHANNEL_DROP_OLDEST && !capacity))
        return PRO_EINVAL;
    pro_channel *made = shared ? pro__shared_create(loop, sizeof *made, capacity, item_size)
                               : pro__waitable_create(loop, sizeof *made, capacity, item_size);
    if (!made)
        return PRO_ENOMEM;
    made->options = chosen;
    made->item_size = item_size;
    made->capacity = capacity;
    *channel = made;
    return 0;
}

int pro_channel_create(pro_loop *loop, size_t item_size, size_t capacity,
                       const pro_channel_options *options, pro_channel **channel) {
    return create(loop, false, item_size, capacity, options, channel);
}

int pro_channel_create_shared(pro_loop *loop, size_t item_size, size_t capacity,
                              const pro_channel_options *options, pro_channel **channel) {
    return create(loop, true, item_size, capacity, options, channel);
}

static void close_locked(pro_channel *channel, wakeups *woken) {
    channel->base.closed = true;
    for (select_case *sender; (sender = claim_first(&channel->senders));)
        decide(sender, PRO_ECLOSED, woken);
    for (select_case *receiver; (receiver = claim_first(&channel->receivers));)
        decide(receiver, PRO_EOF, woken);
}

void pro_channel_close(pro_channel *channel) {
    if (!channel)
        return;
    wakeups woken = {0};
    shared_lock(&channel->base);
    close_locked(channel, &woken);
    shared_unlock(&channel->base, &woken);
}

/* Nobody touches the items of a channel that is closed and empty, so dropping needs no lock. */
void pro_channel_destroy(pro_channel *channel) {
    if (!channel)
        return;
    wakeups woken = {0};
    shared_lock(&channel->base);
    close_locked(channel, &woken);
    size_t depth = channel->depth;
    channel->depth = 0;
    shared_unlock(&channel->base, &woken);
    for (size_t i = 0; i < depth; i++)
        drop(channel, item_at(channel, i));
    pro__waitable_release(&channel->base);
}

size_t pro_channel_depth(const pro_channel *channel) {
    return shared_read(&channel->base, &channel->depth);
}

uint64_t pro_channel_dropped(const pro_channel *channel) {
    shared_lock(&channel->base);
    uint64_t dropped = channel->dropped;
    shared_unlock(&channel->base, NULL);
    return dropped;
}
