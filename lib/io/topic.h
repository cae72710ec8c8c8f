/* A topic hands each message to a feed for each loop that has subscribers (topic.c). That loop then
 * writes it to them (subscription.c). */
#ifndef PROACTOR_IO_TOPIC_H
#define PROACTOR_IO_TOPIC_H

#include "async/shared.h"

#include <proactor/broadcast.h>

/* Publishers wait while a feed holds this much. That paces them to the loops, so that a burst does
 * not make every subscriber look slow. */
enum {
    FEED_MESSAGES_MAX = 32,
    FEED_BYTES_MAX = 128 << 10
};

typedef struct message_batch {
    pro_payload *payloads[FEED_MESSAGES_MAX];
    size_t count;
    size_t bytes;
} message_batch;

typedef struct topic_feed {
    pro_topic *topic;
    pro_loop *loop;
    pro_inbox *inbox;
    pro_task task;

    /* The topic's lock guards these. */
    list_link link; /* while it has subscribers */
    size_t subscriber_count;
    message_batch incoming;
    bool scheduled; /* `task` is queued or running. It then frees a feed that is out of use. */

    /* Only the loop uses these. */
    list subscribers;
    list due; /* those that have something to do and no write in flight */
    struct log_entry *newest;
    bool ended; /* it has taken the last messages of a closed topic */
} topic_feed;

/* Counts a subscriber of `loop`, and makes its feed, with `run` as the task, if it is the first.
 * `*earlier` gets the number of incoming messages, which were published too early for it. Gives 0,
 * PRO_ECLOSED or PRO_ENOMEM. */
int pro__feed_join(pro_topic *topic, pro_loop *loop, void (*run)(pro_task *), topic_feed **feed,
                   size_t *earlier);
void pro__feed_leave(topic_feed *feed);

/* For the feed's task. Takes the incoming messages, and sets `ended` if they are the last. */
void pro__feed_take(topic_feed *feed, message_batch *taken);

/* Ends a run of the task that has left nothing due. It may free the feed. */
void pro__feed_end_run(topic_feed *feed);

void pro__topic_count_losses(pro_topic *topic, uint64_t dropped, uint64_t disconnected);

#endif
