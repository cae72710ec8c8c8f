/* The layer's functions: OpenSSL between the program's plaintext and the wire. */
#include "session.h"

#include <proactor/extend.h>
#include <proactor/time.h>

#include <openssl/err.h>
#include <string.h>

enum {
    RECORD_SIZE = SSL3_RT_MAX_PLAIN_LENGTH,
    RECORD_OVERHEAD = 96, /* only to size the queue, which grows if a cipher needs more */
    BATCH_SIZE = 4 * RECORD_SIZE
};

/* How long a close reads on, once all has been sent. */
#define LINGER PRO_SECOND

static pro_result error_result(int error) {
    return (pro_result){.error = error};
}

static pro_result end_result(wire_end end) {
    return (pro_result){.error = end.error, .native = end.native};
}

/* OpenSSL's errors */

/* SSL_get_error is only right if the thread had no errors before the call. Looking is cheaper than
 * clearing. */
static void forget_errors(void) {
    if (ERR_peek_error())
        ERR_clear_error();
}

static pro_result fail(session *self, wire_end failure, const char *text) {
    self->phase = SESSION_FAILED;
    self->failure = failure;
    self->failure_text = text;
    return end_result(failure);
}

static pro_result fail_as_openssl_says(session *self) {
    wire_end failure = {.error = PRO_ETLS};
    const char *text = pro__tls_openssl_reason();
    long verdict = SSL_get_verify_result(self->ssl);
    unsigned long error = ERR_peek_error();
    int reason = ERR_GET_REASON(error);
    if (self->config->verifies && verdict != X509_V_OK) {
        failure.error = PRO_ECERTIFICATE;
        text = X509_verify_cert_error_string(verdict);
    } else if (ERR_GET_LIB(error) == ERR_LIB_SSL &&
               reason == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE) {
        failure.error = PRO_ECERTIFICATE;
    } else if (self->wire.refused_output || reason == ERR_R_MALLOC_FAILURE) {
        failure.error = PRO_ENOMEM;
        text = NULL;
    }
    ERR_clear_error();
    return fail(self, failure, text);
}

static pro_result await_input(session *self) {
    wire_end end = self->wire.input_end;
    if (end.error)
        return end.error == PRO_EOF ? error_result(PRO_ETRUNCATED) : end_result(end);
    pro__wire_receive(&self->wire);
    return error_result(PRO_EAGAIN);
}

/* What it means that a call on the SSL gave `returned` instead of success. Once the peer has shut
 * down, OpenSSL would report a failure of the BIO as that. */
static pro_result interpret(session *self, int returned) {
    switch (self->wire.refused_output ? SSL_ERROR_SYSCALL : SSL_get_error(self->ssl, returned)) {
    case SSL_ERROR_WANT_READ:
        return await_input(self);
    case SSL_ERROR_ZERO_RETURN:
        self->heard_goodbye = true;
        return error_result(PRO_EOF);
    default:
        return fail_as_openssl_says(self);
    }
}

/* The handshake */

static pro_result exchange_handshake_messages(session *self) {
    forget_errors();
    int returned = SSL_do_handshake(self->ssl);
    return returned == 1 ? (pro_result){0} : interpret(self, returned);
}

static void continue_handshake(session *self) {
    /* OpenSSL would allocate its buffers even for a peer that has left without a word. */
    bool deserted = self->wire.input_end.error && !self->wire.input_size;
    pro_result result = deserted ? await_input(self) : exchange_handshake_messages(self);
    /* OpenSSL verifies nothing under an anonymous cipher, which the system's settings may allow. */
    if (!result.error && self->config->verifies && !SSL_get0_peer_certificate(self->ssl))
        fail(self, (wire_end){.error = PRO_ECERTIFICATE}, "the peer showed no certificate");
    else if (!result.error)
        self->phase = SESSION_OPEN;
    else if (result.error == PRO_EOF)
        fail(self, (wire_end){.error = PRO_ETLS}, "the peer gave up during the handshake");
    else if (result.error != PRO_EAGAIN && self->phase != SESSION_FAILED)
        fail(self, (wire_end){result.error, result.native}, NULL);
    pro__wire_send(&self->wire);
}

/* The handshake runs only in handlers, since a request may come from a fiber with a small stack.
 * A server's begins with the first input, so a silent client does not cost OpenSSL's buffers. */
static pro_result check_open(session *self) {
    if (self->phase == SESSION_NEW) {
        self->phase = SESSION_HANDSHAKING;
        if (self->config->is_server)
            pro__wire_receive(&self->wire);
        else
            pro__wire_nudge(&self->wire);
    }
    return self->phase == SESSION_HANDSHAKING ? error_result(PRO_EAGAIN)
                                              : end_result(self->failure);
}

/* A last flight that could not be sent is left for a write to report: there may be data to read. */
pro_result pro__tls_handshake_outcome(session *self) {
    pro_result result = check_open(self);
    return !result.error && wire_is_sending(&self->wire) ? error_result(PRO_EAGAIN) : result;
}

void pro__tls_wire_changed(wire *changed) {
    session *self = (session *)(void *)((char *)changed - offsetof(session, wire));
    if (self->phase == SESSION_HANDSHAKING && !self->closing)
        continue_handshake(self);
    if (self->handshake_waiter) {
        pro_result result = pro__tls_handshake_outcome(self);
        if (result.error != PRO_EAGAIN) {
            pro_op_finish(self->handshake_waiter, result);
            self->handshake_waiter = NULL;
        }
    }
    pro_layer_wake(self->handle);
}

/* Reading */

static bool has_input(const session *self) {
    return self->wire.input_size || SSL_has_pending(self->ssl);
}

/* Stops without an error when the pieces are full or the input is used up. */
static pro_result decrypt_pieces(session *self, const pro_iovec *pieces, size_t count,
                                 uint64_t *total) {
    forget_errors();
    for (size_t filled = 0, size; count;) {
        int returned =
            SSL_read_ex(self->ssl, (char *)pieces->data + filled, pieces->size - filled, &size);
        if (!returned)
            return interpret(self, returned);
        *total += size;
        filled += size;
        if (!has_input(self))
            break;
        if (filled == pieces->size) {
            pieces++;
            count--;
            filled = 0;
        }
    }
    return (pro_result){0};
}

static pro_result read_plaintext(void *state, const pro_iovec *pieces, size_t count) {
    session *self = state;
    pro_result result = check_open(self);
    if (result.error)
        return result;
    if (self->heard_goodbye)
        return error_result(PRO_EOF);
    /* The first read goes to OpenSSL regardless, which then frees the handshake's buffer. */
    if (self->has_read && !has_input(self))
        return await_input(self);
    self->has_read = true;
    uint64_t total = 0;
    result = decrypt_pieces(self, pieces, count, &total);
    if (self->wire.queued.size)
        pro__wire_send(&self->wire);                      /* an alert */
    return total ? (pro_result){.bytes = total} : result; /* the next read meets any error again */
}

/* Writing */

typedef struct cursor {
    const pro_iovec *piece;
    size_t offset;
} cursor;

/* Passes over the next `size` bytes, and returns where they lie in one run: in place if they are in
 * one piece, and otherwise in `scratch`. */
static const char *gather(cursor *from, size_t size, char *scratch) {
    for (size_t gathered = 0; gathered < size;) {
        const char *data = (const char *)from->piece->data + from->offset;
        size_t left = from->piece->size - from->offset;
        size_t step = left < size - gathered ? left : size - gathered;
        *from = step == left ? (cursor){from->piece + 1, 0}
                             : (cursor){from->piece, from->offset + step};
        if (step == size)
            return data;
        memcpy(scratch + gathered, data, step);
        gathered += step;
    }
    return scratch;
}

/* Records are filled across pieces, since each costs far more than the copy. There is no
 * `scratch` for a single piece. */
static pro_result encrypt_pieces(session *self, const pro_iovec *pieces, size_t total,
                                 char *scratch) {
    cursor from = {pieces, 0};
    forget_errors();
    for (size_t done = 0, size; done < total; done += size) {
        size_t wanted = total - done < RECORD_SIZE ? total - done : RECORD_SIZE;
        const char *data =
            scratch ? gather(&from, wanted, scratch) : (const char *)pieces->data + done;
        int returned = SSL_write_ex(self->ssl, data, wanted, &size);
        if (!returned)
            return interpret(self, returned);
    }
    return (pro_result){.bytes = total};
}

static pro_result check_sent(const session *self) {
    return wire_is_sending(&self->wire) ? error_result(PRO_EAGAIN)
                                        : end_result(self->wire.output_end);
}

static pro_result write_plaintext(void *state, const pro_iovec *pieces, size_t count) {
    session *self = state;
    pro_result result = check_open(self);
    if (!result.error)
        result = self->said_goodbye ? error_result(PRO_EPIPE) : check_sent(self);
    if (result.error)
        return result;

    size_t total = 0;
    for (size_t i = 0; i < count && total < BATCH_SIZE; i++)
        total += pieces[i].size < BATCH_SIZE - total ? pieces[i].size : BATCH_SIZE - total;
    /* Memory comes first, because a failure inside OpenSSL would end the connection. */
    pro_loop *loop = self->wire.loop;
    char *scratch = count > 1 ? pro_loop_allocate(loop, RECORD_SIZE) : NULL;
    if ((count > 1 && !scratch) ||
        !pro__wire_reserve(&self->wire, total + (total / RECORD_SIZE + 1) * RECORD_OVERHEAD))
        result = error_result(PRO_ENOMEM);
    else
        result = encrypt_pieces(self, pieces, total, scratch);
    pro_loop_free(loop, scratch, RECORD_SIZE);
    pro__wire_send(&self->wire);
    if (!result.error)
        self->has_written = self->write_unconfirmed = true;
    return result;
}

static pro_result flush(void *state) {
    session *self = state;
    pro_result result = check_sent(self);
    if (!result.error)
        self->write_unconfirmed = false;
    return result;
}

/* Ending */

static pro_result say_goodbye(session *self) {
    /* SSL_shutdown fails for good while a ticket or key update has arrived only in part. */
    pro_result result =
        SSL_in_init(self->ssl) ? exchange_handshake_messages(self) : (pro_result){0};
    if (result.error)
        return result;
    if (!pro__wire_reserve(&self->wire, RECORD_OVERHEAD))
        return error_result(PRO_ENOMEM);
    forget_errors();
    int returned = SSL_shutdown(self->ssl);
    if (returned < 0)
        return interpret(self, returned);
    self->said_goodbye = self->wire.wants_shutdown = true;
    return result;
}

static pro_result shut_down(void *state) {
    session *self = state;
    pro_result result = check_open(self);
    if (!result.error && !self->said_goodbye) {
        result = say_goodbye(self);
        pro__wire_send(&self->wire);
    }
    return result.error ? result : flush(self);
}

/* Closing a TCP socket with unread input resets it, which drops what the kernel has yet to send.
 * With TLS the program cannot prevent that, for the peer's tickets and shutdown are input too. */
static pro_result linger(session *self) {
    wire *connection = &self->wire;
    if (!self->has_written || self->heard_goodbye || connection->input_end.error)
        return (pro_result){0};
    if (!self->linger_until)
        self->linger_until = pro_now() + LINGER;
    else if (pro_now() >= self->linger_until)
        return (pro_result){0};
    pro__wire_drop_input(connection);
    pro__wire_receive(connection);
    pro_set_deadline(&connection->receive, self->linger_until);
    return error_result(PRO_EAGAIN);
}

static pro_result part(void *state) {
    session *self = state;
    self->closing = true;
    /* After a write that was cut off, the peer must not think that it has everything. */
    if (self->write_unconfirmed || self->phase < SESSION_OPEN)
        return (pro_result){0};
    if (self->phase == SESSION_FAILED)
        return check_sent(self); /* the alert that says why */
    pro_result result = shut_down(self);
    return result.error ? result : linger(self);
}

const pro_layer pro__tls_layer = {.read = read_plaintext,
                                  .write = write_plaintext,
                                  .flush = flush,
                                  .shutdown = shut_down,
                                  .close = part,
                                  .destroy = pro__tls_session_free};
