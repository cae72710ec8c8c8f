#include "transport.h"

#include <proactor/extend.h>
#include <proactor/inspect.h>
#include <proactor/io.h>
#include <proactor/socket.h>

#include <string.h>

/* More than any write or handshake queues. Only a peer that never reads its replies reaches it. */
#define QUEUED_MAX ((size_t)256 << 10)

/* Input up to this size is copied out of the pool, which never reads less at a time. */
#define SMALL_INPUT ((size_t)4 << 10)

static void free_bytes(tls_transport *self, byte_buffer *bytes) {
    if (bytes->data)
        pro_loop_free(self->loop, bytes->data, bytes->capacity);
    *bytes = (byte_buffer){0};
}

/* Only a close of the transport cancels these ops, so a cancel is reported as PRO_ECLOSED. */
static end_reason end_of(pro_result result) {
    return (end_reason){result.error == PRO_ECANCELED ? PRO_ECLOSED : result.error, result.native};
}

/* Input */

void pro__transport_drop_input(tls_transport *self) {
    free_bytes(self, &self->kept);
    pro_buffer_release(self->held);
    self->held = NULL;
    self->input_size = 0;
}

/* Input that stays in the pool counts against its limit, so reads shrink as peers stall. But a
 * receive of plaintext needs a pool buffer too, so ciphertext may take only half of the pool. */
static bool may_hold_buffer(const tls_transport *self) {
    return self->input_size > SMALL_INPUT &&
           pro_loop_get_stats(self->loop).buffer_bytes_lent <=
               pro_loop_describe(self->loop).buffer_pool_bytes / 2;
}

static void copy_input(tls_transport *self) {
    size_t size = self->input_size;
    char *copy = pro_loop_allocate(self->loop, size);
    if (copy) {
        self->kept = (byte_buffer){copy, size, size};
        self->input = memcpy(copy, self->input, size);
    } else {
        self->input_size = 0;
        self->input_end = (end_reason){.error = PRO_ENOMEM};
    }
}

static void on_received(pro_op *op, pro_result result, void *arg) {
    (void)op;
    tls_transport *self = arg;
    pro_buffer *buffer = result.type == PRO_VALUE_BUFFER ? result.buffer : NULL;
    if (buffer) {
        self->input = buffer->data;
        self->input_size = buffer->size;
    } else {
        self->input_end = end_of(result);
    }
    self->changed(self);
    if (buffer && may_hold_buffer(self)) {
        self->held = buffer;
        return;
    }
    if (buffer && self->input_size)
        copy_input(self);
    pro_buffer_release(buffer);
}

static void await_input(tls_transport *self, pro_request request) {
    if (!self->input_end.error && !pro_in_flight(&self->receive))
        pro_submit(self->loop, &self->receive, pro_background(request), on_received, self);
}

void pro__transport_receive(tls_transport *self) {
    await_input(self, pro_recv(self->handle));
}

void pro__transport_notify_soon(tls_transport *self) {
    pro_request nop = pro_nop();
    nop.handle = self->handle; /* so that closing the transport waits for it */
    await_input(self, nop);
}

/* It never reports an end, which OpenSSL would take as fatal to both directions. */
static int bio_read(BIO *bio, char *data, size_t room, size_t *count) {
    tls_transport *self = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *count = room < self->input_size ? room : self->input_size;
    if (!*count) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(data, self->input, *count);
    self->input += *count;
    self->input_size -= *count;
    if (!self->input_size)
        pro__transport_drop_input(self);
    return 1;
}

/* Output */

bool pro__transport_reserve(tls_transport *self, size_t size) {
    byte_buffer *queued = &self->queued;
    if (size <= queued->capacity - queued->size)
        return true;
    if (size > QUEUED_MAX - queued->size)
        return false;
    byte_buffer larger = {.size = queued->size, .capacity = 2 * queued->size + size};
    larger.data = pro_loop_allocate(self->loop, larger.capacity);
    if (!larger.data)
        return false;
    if (queued->size)
        memcpy(larger.data, queued->data, queued->size);
    free_bytes(self, queued);
    *queued = larger;
    return true;
}

static int bio_write(BIO *bio, const char *data, size_t size, size_t *count) {
    tls_transport *self = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *count = 0;
    self->refused_output |= !pro__transport_reserve(self, size);
    if (!size || self->refused_output)
        return 0;
    memcpy(self->queued.data + self->queued.size, data, size);
    self->queued.size += size;
    *count = size;
    return 1;
}

static void on_sent(pro_op *op, pro_result result, void *arg) {
    (void)op;
    tls_transport *self = arg;
    /* A failed half-close is ignored: the peer has its close_notify, and may be gone already. */
    if (self->sending.size)
        self->output_end = end_of(result);
    free_bytes(self, &self->sending);
    pro__transport_send(self);
    self->changed(self);
}

void pro__transport_send(tls_transport *self) {
    if (transport_is_sending(self))
        return;
    pro_request request;
    if (self->queued.size && !self->output_end.error) {
        self->sending = self->queued;
        self->queued = (byte_buffer){0};
        request = pro_write(self->handle, self->sending.data, self->sending.size);
    } else {
        free_bytes(self, &self->queued);
        if (!self->wants_shutdown || self->output_end.error)
            return;
        self->wants_shutdown = false;
        request = pro_shutdown(self->handle);
    }
    pro_submit(self->loop, &self->send, pro_background(request), on_sent, self);
}

static long bio_control(BIO *bio, int command, long number, void *pointer) {
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* The type has no index of its own: there are only so many, and nothing searches for this BIO. */
BIO_METHOD *pro__transport_method_create(void) {
    BIO_METHOD *method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "proactor");
    if (method) {
        BIO_meth_set_read_ex(method, bio_read);
        BIO_meth_set_write_ex(method, bio_write);
        BIO_meth_set_ctrl(method, bio_control);
    }
    return method;
}

void pro__transport_destroy(tls_transport *self) {
    pro__transport_drop_input(self);
    free_bytes(self, &self->queued);
}
