/* The part of a broadcast that loops share: publishing, and the feeds. */
#include "io/topic.h"

struct pro_topic {
    waitable base; /* its waiters are publishes, and each feed has a reference */
    list feeds;
    pro_topic_stats stats;
};

enum {
    ARG_TOPIC,
    ARG_MESSAGE
};

/* What to do once the topic is unlocked. */
typedef struct notices {
    wakeups publishers;
    pro_task *feeds;
} notices;

static void release_feed(topic_feed *feed) {
    pro_topic *topic = feed->topic;
    pro_inbox_release(feed->inbox);
    allocator_give(pro__shared_allocator(&topic->base), feed, sizeof *feed);
    pro__waitable_release(&topic->base);
}

/* A loop refuses a task only once it has no ops, and so no subscribers. */
static void post_feed(topic_feed *feed) {
    pro_inbox *inbox = pro_inbox_retain(feed->inbox);
    if (pro_post_task(inbox, &feed->task))
        release_feed(feed);
    pro_inbox_release(inbox);
}

static void unlock(pro_topic *topic, notices *due) {
    shared_unlock(&topic->base, NULL);
    for (pro_task *task; (task = due->feeds);) {
        due->feeds = task->next;
        post_feed(CONTAINER_OF(task, topic_feed, task));
    }
    pro__wakeups_send(&due->publishers);
}

static void schedule(topic_feed *feed, notices *due) {
    if (feed->scheduled)
        return;
    feed->scheduled = true;
    feed->task.next = due->feeds;
    due->feeds = &feed->task;
}

/* Publishing */

static bool has_room(const pro_topic *topic) {
    LIST_FOR_EACH (link, &topic->feeds) {
        const message_batch *incoming = &CONTAINER_OF(link, topic_feed, link)->incoming;
        if (incoming->count == FEED_MESSAGES_MAX || incoming->bytes >= FEED_BYTES_MAX)
            return false;
    }
    return true;
}

static void distribute(pro_topic *topic, pro_payload *message, notices *due) {
    topic->stats.published++;
    LIST_FOR_EACH (link, &topic->feeds) {
        topic_feed *feed = CONTAINER_OF(link, topic_feed, link);
        feed->incoming.payloads[feed->incoming.count++] = pro_payload_retain(message);
        feed->incoming.bytes += message->size;
        schedule(feed, due);
    }
}

/* It follows every change, so publishes wait only while there is no room. */
static void admit_publishers(pro_topic *topic, notices *due) {
    for (pro_op *op; (op = first_waiter(&topic->base)) && has_room(topic);) {
        distribute(topic, pro_op_request(op)->args[ARG_MESSAGE].pointer, due);
        pro__shared_wait_finish(op, (pro_result){0}, &due->publishers);
    }
}

int pro_try_publish(pro_topic *topic, pro_payload *message) {
    if (!topic || !message)
        return PRO_EINVAL;
    notices due = {0};
    shared_lock(&topic->base);
    int error = topic->base.closed ? PRO_ECLOSED : has_room(topic) ? 0 : PRO_EFULL;
    if (!error)
        distribute(topic, message, &due);
    unlock(topic, &due);
    return error;
}

static int prepare_publish(pro_op *op) {
    return pro_op_request(op)->args[ARG_MESSAGE].pointer ? pro__wait_prepare(op) : PRO_EINVAL;
}

static void start_publish(pro_op *op) {
    pro_topic *topic = pro_op_request(op)->args[ARG_TOPIC].pointer;
    notices due = {.publishers.starting = op};
    shared_lock(&topic->base);
    if (pro__shared_wait_enqueue(op, &due.publishers))
        admit_publishers(topic, &due);
    unlock(topic, &due);
}

static void discard_publish(const pro_request *request) {
    pro_payload_release(request->args[ARG_MESSAGE].pointer);
}

static void dispose_publish(pro_op *op) {
    discard_publish(pro_op_request(op));
    pro__wait_dispose(op);
}

pro_request pro_publish(pro_topic *topic, pro_payload *message) {
    static const pro_class kind = {.name = "publish",
                                   .state_size = sizeof(shared_wait),
                                   .prepare = prepare_publish,
                                   .start = start_publish,
                                   .cancel = pro__shared_wait_cancel,
                                   .dispose = dispose_publish,
                                   .discard = discard_publish};
    return (pro_request){.kind = &kind, .args = {{.pointer = topic}, {.pointer = message}}};
}

/* Feeds */

/* Only a loop's own thread adds or removes its feed, so the answer holds after unlocking. */
static topic_feed *find_feed(pro_topic *topic, const pro_loop *loop) {
    topic_feed *found = NULL;
    shared_lock(&topic->base);
    for (list_link *link = topic->feeds.first; link && !found; link = link->next)
        if (CONTAINER_OF(link, topic_feed, link)->loop == loop)
            found = CONTAINER_OF(link, topic_feed, link);
    shared_unlock(&topic->base, NULL);
    return found;
}

static topic_feed *create_feed(pro_topic *topic, pro_loop *loop, void (*run)(pro_task *)) {
    topic_feed *feed = allocator_take(pro__shared_allocator(&topic->base), sizeof *feed);
    if (!feed)
        return NULL;
    *feed =
        (topic_feed){.topic = topic, .loop = loop, .inbox = pro_loop_inbox(loop), .task.run = run};
    waitable_retain(&topic->base);
    return feed;
}

int pro__feed_join(pro_topic *topic, pro_loop *loop, void (*run)(pro_task *), topic_feed **feed,
                   size_t *earlier) {
    topic_feed *found = find_feed(topic, loop);
    topic_feed *joined = found ? found : create_feed(topic, loop, run);
    if (!joined)
        return PRO_ENOMEM;
    shared_lock(&topic->base);
    bool closed = topic->base.closed;
    if (!closed) {
        if (!joined->subscriber_count++)
            list_append(&topic->feeds, &joined->link);
        topic->stats.subscribers++;
        *earlier = joined->incoming.count;
        *feed = joined;
    }
    shared_unlock(&topic->base, NULL);
    if (closed && !found)
        release_feed(joined);
    return closed ? PRO_ECLOSED : 0;
}

static void take_incoming(topic_feed *feed, message_batch *taken, notices *due) {
    *taken = feed->incoming;
    feed->incoming.count = feed->incoming.bytes = 0;
    admit_publishers(feed->topic, due);
}

void pro__feed_leave(topic_feed *feed) {
    pro_topic *topic = feed->topic;
    message_batch unwanted = {0};
    notices due = {0};
    shared_lock(&topic->base);
    topic->stats.subscribers--;
    bool was_last = !--feed->subscriber_count;
    bool frees = was_last && !feed->scheduled;
    if (was_last) {
        list_remove(&topic->feeds, &feed->link);
        take_incoming(feed, &unwanted, &due);
    }
    unlock(topic, &due);
    for (size_t i = 0; i < unwanted.count; i++)
        pro_payload_release(unwanted.payloads[i]);
    if (frees)
        release_feed(feed);
}

void pro__feed_take(topic_feed *feed, message_batch *taken) {
    notices due = {0};
    shared_lock(&feed->topic->base);
    feed->ended = feed->topic->base.closed;
    take_incoming(feed, taken, &due);
    unlock(feed->topic, &due);
}

/* The next run goes through the inbox, so that the loop first collects the writes of this one. */
void pro__feed_end_run(topic_feed *feed) {
    pro_topic *topic = feed->topic;
    shared_lock(&topic->base);
    bool in_use = feed->subscriber_count;
    bool again = in_use && (feed->incoming.count || topic->base.closed != feed->ended);
    feed->scheduled = again;
    shared_unlock(&topic->base, NULL);
    if (again)
        post_feed(feed);
    else if (!in_use)
        release_feed(feed);
}

/* The topic */

int pro_topic_create(pro_loop *loop, pro_topic **topic) {
    if (!topic)
        return PRO_EINVAL;
    *topic = pro__shared_create(loop, sizeof **topic, 0, 0);
    return *topic ? 0 : PRO_ENOMEM;
}

void pro_topic_close(pro_topic *topic) {
    if (!topic)
        return;
    notices due = {0};
    shared_lock(&topic->base);
    pro__shared_close(&topic->base, &due.publishers);
    LIST_FOR_EACH (link, &topic->feeds)
        schedule(CONTAINER_OF(link, topic_feed, link), &due);
    unlock(topic, &due);
}

void pro_topic_destroy(pro_topic *topic) {
    pro_topic_close(topic);
    pro__waitable_release((waitable *)topic);
}

void pro__topic_count_losses(pro_topic *topic, uint64_t dropped, uint64_t disconnected) {
    shared_lock(&topic->base);
    topic->stats.dropped += dropped;
    topic->stats.disconnected += disconnected;
    shared_unlock(&topic->base, NULL);
}

pro_topic_stats pro_topic_get_stats(const pro_topic *topic) {
    shared_lock(&topic->base);
    pro_topic_stats stats = topic->stats;
    shared_unlock(&topic->base, NULL);
    return stats;
}
