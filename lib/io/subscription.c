/* Writing a topic's messages to the subscribers of one loop.
 *
 * The loop keeps one log of messages, and a subscriber's backlog is only a position in it. Each
 * entry counts the subscribers that have yet to write or drop it. Entries can be freed out of
 * order, so a subscriber follows `next` only between entries that it holds. */
#include "io/topic.h"
#include "requests/net/reset.h"

#include <proactor/io.h>

enum {
    DEFAULT_MESSAGE_LIMIT = 4096,
    DEFAULT_BYTE_LIMIT = 4 << 20,
    /* One write takes more than a feed brings in a run, so that a subscriber can catch up. */
    WRITE_MESSAGES_MAX = 4 * FEED_MESSAGES_MAX,
    WRITE_BYTES_WANTED = 2 * FEED_BYTES_MAX,
    /* The feed's task lets the loop's other work run after this many subscribers. */
    SUBSCRIBERS_PER_RUN = 64
};

enum {
    ARG_TOPIC,
    ARG_OPTIONS
};

typedef struct log_entry {
    struct log_entry *next;
    pro_payload *payload;
    size_t holders;
} log_entry;

/* Consecutive entries that a subscriber holds. */
typedef struct log_range {
    log_entry *first;
    size_t count;
    size_t bytes;
} log_range;

typedef struct subscription {
    pro_op *op;
    pro_topic *topic;
    topic_feed *feed; /* NULL until it starts */
    list_link link;   /* it stays in the feed's lists until `dispose`, so cancels disturb no walk */
    list_link due_link;
    size_t message_limit;
    size_t byte_limit;
    bool drops;
    bool finished;
    bool must_reset;
    size_t earlier; /* how many of the feed's incoming messages are not for it */
    log_range backlog;
    log_range writing;
    pro_result result; /* an error here means that it is ending */
    pro_op write;
} subscription;

static void release_entry(topic_feed *feed, log_entry *entry) {
    if (--entry->holders)
        return;
    if (feed->newest == entry)
        feed->newest = NULL;
    pro_payload_release(entry->payload);
    pro_loop_free(feed->loop, entry, sizeof *entry);
}

static log_entry *range_pop(log_range *range) {
    log_entry *first = range->first;
    range->first = first->next;
    range->count--;
    range->bytes -= first->payload->size;
    return first;
}

static void range_push(log_range *range, log_entry *entry) {
    if (!range->count++)
        range->first = entry;
    range->bytes += entry->payload->size;
}

static void release_range(topic_feed *feed, log_range *range) {
    while (range->count)
        release_entry(feed, range_pop(range));
}

/* One subscriber */

static void advance(subscription *self);

static pro_handle *handle_of(subscription *self) {
    return pro_op_request(self->op)->handle;
}

static void fail(subscription *self, int error, int native) {
    if (self->result.error)
        return;
    self->result.error = error;
    self->result.native = native;
    release_range(self->feed, &self->backlog);
}

static bool splits_message(log_range range, uint64_t written) {
    while (range.count && written >= range.first->payload->size)
        written -= range_pop(&range)->payload->size;
    return written;
}

static void on_written(pro_op *write, pro_result result, void *arg) {
    (void)write;
    subscription *self = arg;
    self->result.bytes += result.bytes;
    if (result.error) {
        self->must_reset |= splits_message(self->writing, result.bytes);
        fail(self, result.error, result.native);
    }
    release_range(self->feed, &self->writing);
    advance(self);
}

static void start_write(subscription *self) {
    pro_handle *handle = handle_of(self);
    size_t most = pro_handle_type_of(handle) == PRO_HANDLE_DATAGRAM_SOCKET ? 1 : WRITE_MESSAGES_MAX;
    pro_iovec pieces[WRITE_MESSAGES_MAX];
    log_range *writing = &self->writing;
    do {
        log_entry *next = range_pop(&self->backlog);
        pieces[writing->count] = (pro_iovec){(void *)next->payload->data, next->payload->size};
        range_push(writing, next);
    } while (self->backlog.count && writing->count < most && writing->bytes < WRITE_BYTES_WANTED);
    pro_request write = writing->count == 1 ? pro_write(handle, pieces[0].data, pieces[0].size)
                                            : pro_writev(handle, pieces, writing->count);
    pro_submit(self->feed->loop, &self->write, pro_background(write), on_written, self);
}

/* A reset, unlike a close, frees the kernel's backlog too, and cannot pass for a clean end. It
 * cancels this op, so the op is finished first. */
static void finish(subscription *self) {
    self->finished = true;
    pro_op_finish(self->op, self->result);
    if (self->must_reset)
        pro__reset_or_close(handle_of(self));
}

static void advance(subscription *self) {
    if (self->finished)
        return;
    if (pro_in_flight(&self->write)) {
        if (self->result.error)
            pro_cancel(&self->write);
    } else if (self->backlog.count) {
        start_write(self);
    } else if (self->result.error || self->feed->ended) {
        finish(self);
    }
}

/* The feed's task */

static bool is_over_limit(const subscription *self) {
    return self->backlog.count > self->message_limit ||
           (self->backlog.count > 1 && self->backlog.bytes > self->byte_limit);
}

static void enforce_limits(subscription *self, pro_topic_stats *losses) {
    for (; self->drops && is_over_limit(self); losses->dropped++) {
        release_entry(self->feed, range_pop(&self->backlog));
        self->result.number++;
    }
    if (is_over_limit(self)) {
        losses->disconnected++;
        self->must_reset = true;
        fail(self, PRO_EFULL, 0);
    }
}

/* Each entry has one holder, the caller. Returns how many there was memory for. */
static size_t append_to_log(topic_feed *feed, const message_batch *batch, log_entry **entries) {
    size_t count = 0;
    for (; count < batch->count; count++) {
        log_entry *entry = pro_loop_allocate(feed->loop, sizeof *entry);
        if (!entry)
            break;
        *entry = (log_entry){.payload = batch->payloads[count], .holders = 1};
        if (feed->newest)
            feed->newest->next = entry;
        entries[count] = feed->newest = entry;
    }
    for (size_t i = count; i < batch->count; i++)
        pro_payload_release(batch->payloads[i]);
    return count;
}

static void take_messages(topic_feed *feed) {
    message_batch batch;
    log_entry *entries[FEED_MESSAGES_MAX];
    pro__feed_take(feed, &batch);
    size_t count = append_to_log(feed, &batch, entries);
    pro_topic_stats losses = {0};
    LIST_FOR_EACH (link, &feed->subscribers) {
        subscription *each = CONTAINER_OF(link, subscription, link);
        if (each->finished || each->result.error)
            continue;
        for (size_t i = each->earlier; i < count; i++) {
            entries[i]->holders++;
            range_push(&each->backlog, entries[i]);
        }
        each->earlier = 0;
        if (count < batch.count)
            fail(each, PRO_ENOMEM, 0);
        else if (pro_in_flight(&each->write))
            enforce_limits(each, &losses);
        if (each->result.error || !pro_in_flight(&each->write))
            list_append(&feed->due, &each->due_link);
    }
    for (size_t i = 0; i < count; i++)
        release_entry(feed, entries[i]);
    if (losses.dropped || losses.disconnected)
        pro__topic_count_losses(feed->topic, losses.dropped, losses.disconnected);
}

/* It takes more messages only after every subscriber has had its turn with the last ones. */
static void run_feed(pro_task *task) {
    topic_feed *feed = CONTAINER_OF(task, topic_feed, task);
    if (list_is_empty(&feed->due))
        take_messages(feed);
    for (size_t i = 0; i < SUBSCRIBERS_PER_RUN && !list_is_empty(&feed->due); i++)
        advance(CONTAINER_OF(list_pop(&feed->due), subscription, due_link));
    if (list_is_empty(&feed->due))
        pro__feed_end_run(feed);
    else
        pro_defer(feed->loop, task);
}

/* The request */

static int prepare(pro_op *op) {
    subscription *self = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    const pro_subscribe_options *given = args[ARG_OPTIONS].constant;
    pro_subscribe_options options = given ? *given : (pro_subscribe_options){0};
    if (!args[ARG_TOPIC].pointer || (unsigned)options.when_slow > PRO_SLOW_DROP_OLDEST)
        return PRO_EINVAL;
    self->op = op;
    self->topic = args[ARG_TOPIC].pointer;
    self->message_limit = options.message_limit ? options.message_limit : DEFAULT_MESSAGE_LIMIT;
    self->byte_limit = options.byte_limit ? options.byte_limit : DEFAULT_BYTE_LIMIT;
    self->drops = options.when_slow == PRO_SLOW_DROP_OLDEST;
    self->result = pro_result_of_number(0);
    waitable_retain((waitable *)self->topic);
    return 0;
}

static void start(pro_op *op) {
    subscription *self = pro_op_state(op);
    int error = pro__feed_join(self->topic, pro_op_loop(op), run_feed, &self->feed, &self->earlier);
    if (error)
        finish_with(op, error);
    else
        list_append(&self->feed->subscribers, &self->link);
}

static void cancel(pro_op *op) {
    fail(pro_op_state(op), PRO_ECANCELED, 0);
    advance(pro_op_state(op));
}

static void dispose(pro_op *op) {
    subscription *self = pro_op_state(op);
    if (self->feed) {
        list_remove(&self->feed->subscribers, &self->link);
        if (list_is_linked(&self->due_link))
            list_remove(&self->feed->due, &self->due_link);
        pro__feed_leave(self->feed);
    }
    pro__waitable_release((waitable *)self->topic);
}

pro_request pro_subscribe(pro_topic *topic, pro_handle *handle,
                          const pro_subscribe_options *options) {
    static const pro_class kind = {.name = "subscribe",
                                   .state_size = sizeof(subscription),
                                   .flags = PRO_CLASS_HANDLE,
                                   .prepare = prepare,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    return (pro_request){
        .kind = &kind, .handle = handle, .args = {{.pointer = topic}, {.constant = options}}};
}
