/* Server-sent events.
 *
 *   GET /events     a "tick" at once and then every second, and whatever is published
 *   POST /events    publishes its body to every subscriber, and replies with how many got it
 */
#include "routes.h"

#include <proactor/fiber.h>
#include <proactor/http_events.h>
#include <proactor/time.h>

#include <stdio.h>

enum {
    BODY_LIMIT = 64 * 1024
};

typedef struct subscriber {
    struct subscriber *next;
    struct subscriber **place; /* what points to it */
    pro_http_exchange *exchange;
} subscriber;

static subscriber *subscribers;

static int send_ticks(pro_http_exchange *exchange) {
    int error = 0;
    for (unsigned count = 0; !error; count++) {
        char text[16];
        size_t size = (size_t)snprintf(text, sizeof text, "%u", count);
        pro_http_event tick = {.name = "tick", .data = text, .size = size};
        error = pro_await(pro_http_send_event(exchange, &tick)).error;
        if (!error)
            error = pro_await(pro_sleep(PRO_SECOND)).error;
    }
    return error;
}

/* The fiber is cancelled when its client leaves or the server stops. */
static int subscribe(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    int error = pro_http_begin_events(exchange, NULL);
    if (error)
        return error;
    subscriber self = {subscribers, &subscribers, exchange};
    if (self.next)
        self.next->place = &self.next;
    subscribers = &self;
    error = send_ticks(exchange);
    *self.place = self.next;
    if (self.next)
        self.next->place = self.place;
    return error;
}

/* All subscribers share one copy. One that is too far behind misses the event. */
static int publish(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    pro_result body = pro_await(pro_http_read_body(exchange, BODY_LIMIT));
    if (body.error)
        return body.error;
    pro_http_event event = {.data = body.pointer, .size = (size_t)body.bytes};
    pro_payload *payload;
    int error = pro_http_encode_event(pro_http_loop(exchange), &event, &payload);
    if (error)
        return error;
    unsigned count = 0;
    for (const subscriber *each = subscribers; each; each = each->next)
        count += pro_http_try_send_event(each->exchange, payload) == 0;
    pro_payload_release(payload);

    char text[16];
    snprintf(text, sizeof text, "%u\n", count);
    pro_http_reply_text(exchange, 200, text);
    return 0;
}

void add_event_routes(pro_http_server *server) {
    pro_http_route_fiber(server, "GET /events", subscribe, NULL);
    pro_http_route_fiber(server, "POST /events", publish, NULL);
}
