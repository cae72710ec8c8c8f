/* One client: its socket, its input and its timer. A protocol gives them meaning. */
#ifndef PROACTOR_HTTP_CONNECTION_H
#define PROACTOR_HTTP_CONNECTION_H

#include "service.h"

#include <proactor/io.h>
#include <proactor/time.h>

/* When the server stops, an idle connection waits this long for a request that was already sent. */
#define STOP_GRACE (100 * PRO_MILLISECOND)

/* A connection that has had no request is not idle until it is this old. Its TLS handshake alone
 * can outlast STOP_GRACE, and its client would not try again as it does on one that it reuses. */
#define FIRST_REQUEST_GRACE PRO_SECOND

/* All the time that a connection over the limit gets: first for its 503, and then to linger. */
#define REFUSAL_TIME PRO_SECOND

/* What a client sends first to speak HTTP/2. To HTTP/1 it begins like a request. */
#define HTTP2_PREFACE_LINE "PRI * HTTP/2.0\r\n"
#define HTTP2_PREFACE_REST "\r\nSM\r\n\r\n"

typedef struct connection connection;

typedef struct protocol {
    /* These are called from the loop, and may call the program. */
    void (*start)(connection *client);
    void (*on_input)(connection *client); /* there is more, or it has ended */
    void (*on_due)(connection *client);

    /* The rest may be called from the hooks of a request class, and never call the program. */
    void (*on_stop)(connection *client);
    /* Breaks the exchanges, and detaches each once no op uses its memory. */
    void (*on_close)(connection *client, int error);
    /* Completes the head of a reply. It has COMMIT_ROOM bytes of the output for that. */
    void (*commit)(pro_http_exchange *exchange);
    /* The reply has another part, or is complete. */
    void (*send)(pro_http_exchange *exchange);
    /* Gives bytes of the request's body, PRO_EOF or another error, or PRO_EAGAIN. After that last
     * one, the protocol calls pro__http_continue_reading when there is news. */
    pro_result (*take)(pro_http_exchange *exchange, char *data, size_t size);
    /* Gives up on a reply, in a way that the client can tell from its end. */
    void (*cut_off)(pro_http_exchange *exchange, int error);
} protocol;

struct connection {
    service *service;
    const protocol *protocol;
    void *state; /* the protocol's */
    pro_handle *socket;
    /* Up to two buffers wait here. The second lets it see a client leave while the first waits. */
    pro_buffer *input;
    pro_buffer *next_input;
    list exchanges;
    size_t exchange_count;
    size_t references;  /* its ops and exchanges */
    pro_time due;       /* when the protocol wants `on_due` */
    pro_time timer_due; /* no later than that; the timer catches up when it fires */
    pro_time new_until; /* when a stop no longer waits for its first request */
    uint32_t skip_size; /* HTTP/1: bytes of an unread body that are still to come */
    bool has_head_deadline;
    bool has_served;
    bool input_ended;
    bool over_limit;
    bool awaits_protocol;  /* it is over the limit, and gets HTTP/1's 503 if it stays silent */
    bool is_write_watched; /* the socket has an idle timeout */
    bool lingering;
    bool closed; /* or handed to `tunnel` */
    bool knows_peer;
    pro_http_tunnel *tunnel; /* that gets the socket once the references are gone */

    pro_op receiving;
    pro_op timer;
    member member;
    pro_address peer;
};

const protocol *pro__http1_protocol(void);
const protocol *pro__http2_protocol(void); /* NULL if it is not built */

/* Takes over the reference to `socket`. */
int pro__http_connection_start(service *owner, pro_handle *socket);

void pro__http_connection_release(connection *self);

/* Closes the socket. `error` is the reason that its exchanges get. It is idempotent. */
void pro__http_connection_close(connection *self, int error);

/* Closing a socket with unread input resets it, which can destroy a reply before the client has
 * read it. This half-closes instead, drops input for a while, and then closes. */
void pro__http_connection_linger(connection *self);

/* Stops using the socket, and leaves it open for `tunnel`. */
void pro__http_connection_hand_over(connection *self);

/* Releases `input`, and moves `next_input` there. */
void pro__http_connection_drop_input(connection *self);

static inline void connection_consume(connection *self, size_t size) {
    self->input->data += size;
    self->input->size -= size;
    if (!self->input->size)
        pro__http_connection_drop_input(self);
}

static inline pro_time time_after(pro_time now, pro_time duration) {
    return duration < PRO_FOREVER - now ? now + duration : PRO_FOREVER;
}

static inline pro_time after_now(pro_time duration) {
    return time_after(pro_now(), duration);
}

static inline pro_time earlier(pro_time first, pro_time second) {
    return first < second ? first : second;
}

static inline void connection_set_due(connection *self, pro_time due) {
    self->due = due;
    if (due < self->timer_due)
        pro_set_deadline(&self->timer, self->timer_due = due);
}

/* Only the socket's own idle timeout can see a long write make progress, but it slows every op
 * down. So a write gets one only if it is still in flight after the idle timeout divided by this.
 */
enum {
    WATCH_DIVISOR = 8
};

/* Turns that idle timeout on or off. */
void pro__http_connection_watch_write(connection *self, bool enabled);

const pro_address *pro__http_connection_peer(connection *self);

/* Makes `tunnel` a member in place of `client`, which has no references left, or frees it if the
 * switch has failed. Either way it calls the program's function. */
void pro__http_tunnel_open(pro_http_tunnel *tunnel, connection *client);

/* Records why a switch of protocols has failed. */
void pro__http_tunnel_fail(pro_http_tunnel *tunnel, int error);

#endif
