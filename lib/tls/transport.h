/* The encrypted side of a connection: a BIO for OpenSSL, over requests on the handle below.
 *
 * Its ops belong to no request of the program's, so cancelling one of those never cuts a record
 * short. It receives only when asked to, and holds memory only while bytes wait in it. */
#ifndef PROACTOR_TLS_TRANSPORT_H
#define PROACTOR_TLS_TRANSPORT_H

#include <proactor/request.h>

#include <openssl/bio.h>

typedef struct byte_buffer {
    char *data;
    size_t size;
    size_t capacity;
} byte_buffer;

/* Why a direction has ended. Zero while it has not. */
typedef struct end_reason {
    int error;
    int native;
} end_reason;

typedef struct tls_transport tls_transport;
struct tls_transport {
    pro_loop *loop;
    pro_handle *handle;
    void (*changed)(tls_transport *self); /* called from a handler, after each op */

    const char *input; /* what OpenSSL has yet to read */
    size_t input_size;
    pro_buffer *held; /* between receives, `input` lies in one of these two */
    byte_buffer kept;
    end_reason input_end;

    byte_buffer queued;
    byte_buffer sending;
    end_reason output_end;
    bool wants_shutdown;
    bool refused_output; /* OpenSSL wrote more than there was room or memory for */

    pro_op receive;
    pro_op send;
};

/* For BIOs whose data is a tls_transport. A write never needs a retry. NULL without memory. */
BIO_METHOD *pro__transport_method_create(void);

/* Asks for more input, unless a receive is in flight or input has ended. `input` must be empty. */
void pro__transport_receive(tls_transport *self);

/* Has `changed` called soon, by a handler, as if nothing had been received. */
void pro__transport_notify_soon(tls_transport *self);

/* Makes room to queue `size` more bytes. False if there is no memory. */
bool pro__transport_reserve(tls_transport *self, size_t size);

/* Starts to send what is queued, and after that any half-close. */
void pro__transport_send(tls_transport *self);

void pro__transport_drop_input(tls_transport *self);
void pro__transport_destroy(tls_transport *self);

static inline bool transport_is_sending(const tls_transport *self) {
    return pro_in_flight(&self->send);
}

#endif
