/* The inside of a pro_curl.
 *
 * libcurl calls the program's callbacks and cannot be re-entered from them. So submitting,
 * cancelling and releasing only make a note, and a deferred task acts on it. */
#ifndef PROACTOR_CURL_CLIENT_H
#define PROACTOR_CURL_CLIENT_H

#include <proactor/curl.h>
#include <proactor/extend.h>

/* A circular list. Its head is a link too, and an element's link is its first member. */
typedef struct ring {
    struct ring *next;
    struct ring *previous;
} ring;

static inline void ring_init(ring *head) {
    *head = (ring){head, head};
}

static inline void ring_append(ring *head, ring *link) {
    *link = (ring){head, head->previous};
    head->previous = head->previous->next = link;
}

static inline void ring_remove(ring *link) {
    link->previous->next = link->next;
    link->next->previous = link->previous;
}

struct pro_curl {
    pro_task update;
    bool update_queued;
    pro_loop *loop;
    CURLM *multi;      /* NULL once it has no users */
    size_t users;      /* the program's reference, and the ops that name the client */
    size_t references; /* to the memory: one for `multi`, and one for each own op and task */
    int failure;       /* ends the running transfers, since an event of theirs may be lost */

    ring waiting;
    ring running;
    size_t running_count;
    size_t transfer_limit;

    ring sockets;
    pro_op timer;
    pro_time due;
};

/* client.c */
void pro__curl_update_soon(pro_curl *client);
void pro__curl_fail(pro_curl *client, int error);
void pro__curl_unreference(pro_curl *client);

/* events.c */
bool pro__curl_start_events(pro_curl *client);
void pro__curl_stop_events(pro_curl *client);
/* Lets libcurl work, and finishes the transfers that end. */
void pro__curl_act(pro_curl *client, curl_socket_t fd, int events);

/* transfer.c */
void pro__curl_transfer_done(pro_curl *client, CURL *easy, CURLcode code);
/* Ends the transfers that were cancelled or have failed, and starts those that have room. */
void pro__curl_update_transfers(pro_curl *client);

/* error.c */
pro_result pro__curl_result_of(CURL *easy, CURLcode code);
int pro__curl_error_of_multi(CURLMcode code);

#endif
