/* Drives an embedded libproactor loop from a libuv loop. Copy this and guest.c as they are. */
#ifndef GUEST_H
#define GUEST_H

#include <proactor/embed.h>

#include <uv.h>

typedef struct guest {
    pro_loop *loop;
    uv_poll_t readable;
    uv_timer_t timer;
    int error; /* why it stopped by itself, or 0 */
} guest;

/* Keeps `host` running until guest_stop. Returns NULL, or an error message. */
const char *guest_start(guest *self, uv_loop_t *host, pro_loop *loop);

/* Idempotent. `self` must stay valid until `host` has run again and closed its handles. */
void guest_stop(guest *self);

#endif
