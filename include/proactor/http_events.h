/* Server-sent events, for a server of libproactor-http, over HTTP/1 and HTTP/2. docs/events.md is
 * the guide. A stream is an ordinary reply in pieces, so its exchange is cancelled and ended as
 * http.h says. */
#ifndef PROACTOR_HTTP_EVENTS_H
#define PROACTOR_HTTP_EVENTS_H

#include <proactor/http.h>
#include <proactor/payload.h>

PRO_BEGIN_DECLS

/* Zero means the default in every field. */
typedef struct pro_http_events_options {
    /* How often a stream that has sent nothing gets a comment, so that proxies keep it open and a
     * client that has vanished is noticed. PRO_FOREVER turns that off. Default: 15 s. */
    pro_time heartbeat;
    size_t queue_limit; /* bytes waiting to be sent, for pro_http_try_send_event; default: 1 MiB */
    uint64_t reserved[6];
} pro_http_events_options;

/* Any field may be zero. No text in them can end the event or add a field to it. */
typedef struct pro_http_event {
    /* Any text. The client gets each CR, LF and CR LF as an LF. With NULL it gets no event, and
     * only notes `id` and `retry`. */
    const char *data;
    size_t size;
    const char *name; /* the event's type, in place of "message" */
    const char *id;   /* a client that reconnects sends the latest as its Last-Event-ID header */
    pro_time retry;   /* how long the client waits before it reconnects */
    uint64_t reserved[3];
} pro_http_event;

/* Begins a 200 reply of type text/event-stream, and sends its head. `options` may be NULL. On an
 * error, which is one of pro_http_begin's, pass it to pro_http_fail.
 *
 * When the server stops, the reply ends after the events that were submitted, and the exchange is
 * then cancelled. That is its pro_http_on_stop hook, which the handler may replace. The stream also
 * has requests of pro_http_submit in flight, so a further one may give PRO_ENOMEM. */
PRO_API int pro_http_begin_events(pro_http_exchange *exchange,
                                  const pro_http_events_options *options);

/* Like pro_http_write, for an event, which is copied. Gives PRO_EINVAL, and sends nothing, for a
 * name or id with a CR or LF, a negative `retry`, or an exchange whose events have not begun. */
PRO_API pro_request pro_http_send_event(pro_http_exchange *exchange, const pro_http_event *event);

/* Formats an event once, for any number of streams on any loops. Call it on the thread of `loop`.
 * Gives 0, PRO_EINVAL or PRO_ENOMEM; on an error `*payload` is NULL. */
PRO_API int pro_http_encode_event(pro_loop *loop, const pro_http_event *event,
                                  pro_payload **payload);

/* Like pro_http_send_event, for what pro_http_encode_event made. It always drops one reference, so
 * to keep yours pass pro_payload_retain(payload). */
PRO_API pro_request pro_http_send_encoded_event(pro_http_exchange *exchange, pro_payload *payload);

/* Queues an encoded event without waiting, and takes a reference of its own. Gives PRO_EFULL, and
 * sends nothing, if other events wait and this one would pass `queue_limit`. Each event counts as
 * its size and 1 KiB. Gives PRO_ECLOSED once the reply has ended or the exchange is cancelled. */
PRO_API int pro_http_try_send_event(pro_http_exchange *exchange, pro_payload *payload);

PRO_END_DECLS

#endif
