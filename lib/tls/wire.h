/* The encrypted side of a connection: a BIO for OpenSSL, over requests on the transport.
 *
 * Its ops belong to no request of the program's, so cancelling one of those tears no record. It
 * receives only when asked to, and holds memory only while bytes wait in it. */
#ifndef PROACTOR_TLS_WIRE_H
#define PROACTOR_TLS_WIRE_H

#include <proactor/request.h>

#include <openssl/bio.h>

typedef struct wire_bytes {
    char *data;
    size_t size;
    size_t capacity;
} wire_bytes;

/* Why a direction has ended. Zero while it has not. */
typedef struct wire_end {
    int error;
    int native;
} wire_end;

typedef struct wire wire;
struct wire {
    pro_loop *loop;
    pro_handle *transport;
    void (*changed)(wire *self); /* called from a handler, after each op */

    const char *input; /* what OpenSSL has yet to read */
    size_t input_size;
    wire_bytes kept; /* holds `input`, once the pool buffer has gone back */
    wire_end input_end;

    wire_bytes queued;
    wire_bytes sending;
    wire_end output_end;
    bool wants_shutdown;
    bool refused_output; /* OpenSSL wrote more than there was room or memory for */

    pro_op receive;
    pro_op send;
};

/* For BIOs whose data is a wire. Writing to one never has to be retried. NULL without memory. */
BIO_METHOD *pro__wire_method_create(void);

/* Asks for more input, unless it is on its way or has ended. None may be left. */
void pro__wire_receive(wire *self);

/* Has `changed` called soon, by a handler, as if nothing had been received. */
void pro__wire_nudge(wire *self);

/* Makes room to queue `size` more bytes. False if there is no memory. */
bool pro__wire_reserve(wire *self, size_t size);

/* Starts to send what is queued, and after that any half-close. */
void pro__wire_send(wire *self);

void pro__wire_drop_input(wire *self);
void pro__wire_destroy(wire *self);

static inline bool wire_is_sending(const wire *self) {
    return pro_in_flight(&self->send);
}

#endif
