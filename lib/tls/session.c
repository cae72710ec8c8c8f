/* The layer's functions: OpenSSL between the program's plaintext and the transport. */
#include "session.h"
#include "session_clock.h"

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

static pro_result end_result(end_reason end) {
    return (pro_result){.error = end.error, .native = end.native};
}

/* OpenSSL's errors */

/* SSL_get_error is only right if the thread had no errors before the call. Looking is cheaper than
 * clearing. */
static void forget_errors(void) {
    if (ERR_peek_error())
        ERR_clear_error();
}

static pro_result fail(session *self, end_reason failure, const char *text) {
    self->phase = SESSION_FAILED;
    self->failure = failure;
    self->failure_text = text;
    return end_result(failure);
}

static pro_result fail_from_openssl(session *self) {
    end_reason failure = {.error = PRO_ETLS};
    const char *text = pro__tls_openssl_reason();
    long verdict = SSL_get_verify_result(self->ssl);
    unsigned long error = ERR_peek_error();
    int reason = ERR_GET_REASON(error);
    if (session_verifies(self) && verdict != X509_V_OK) {
        failure.error = PRO_ECERTIFICATE;
        text = X509_verify_cert_error_string(verdict);
    } else if (ERR_GET_LIB(error) == ERR_LIB_SSL &&
               reason == SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE) {
        failure.error = PRO_ECERTIFICATE;
    } else if (self->transport.refused_output || reason == ERR_R_MALLOC_FAILURE) {
        failure.error = PRO_ENOMEM;
        text = NULL;
    }
    ERR_clear_error();
    return fail(self, failure, text);
}

static pro_result await_input(session *self) {
    end_reason end = self->transport.input_end;
    if (end.error)
        return end.error == PRO_EOF ? pro_result_of_error(PRO_ETRUNCATED) : end_result(end);
    pro__transport_receive(&self->transport);
    return pro_result_of_error(PRO_EAGAIN);
}

/* What it means that a call on the SSL gave `returned` instead of success. Once the peer has shut
 * down, OpenSSL would report a failure of the BIO as that. */
static pro_result result_of_failure(session *self, int returned) {
    switch (self->transport.refused_output ? SSL_ERROR_SYSCALL
                                           : SSL_get_error(self->ssl, returned)) {
    case SSL_ERROR_WANT_READ:
        return await_input(self);
    case SSL_ERROR_ZERO_RETURN:
        self->received_close_notify = true;
        return pro_result_of_error(PRO_EOF);
    default:
        return fail_from_openssl(self);
    }
}

/* The handshake */

/* Certificates are verified by the library's clock, unless the program has chosen a time or none.
 */
static pro_result exchange_handshake_messages(session *self) {
    X509_VERIFY_PARAM *checks = SSL_get0_param(self->ssl);
    bool sets_time = !(X509_VERIFY_PARAM_get_flags(checks) &
                       (X509_V_FLAG_USE_CHECK_TIME | X509_V_FLAG_NO_CHECK_TIME));
    if (sets_time)
        X509_VERIFY_PARAM_set_time(checks, tls_now());
    if (!self->settings->is_server)
        pro__tls_hide_age(self->ssl, SSL_get_session(self->ssl));
    forget_errors();
    int returned = SSL_do_handshake(self->ssl);
    if (sets_time)
        X509_VERIFY_PARAM_clear_flags(checks, X509_V_FLAG_USE_CHECK_TIME);
    return returned == 1 ? (pro_result){0} : result_of_failure(self, returned);
}

static void continue_handshake(session *self) {
    /* OpenSSL would allocate its buffers even for a peer that closed without sending anything. */
    bool peer_gone = self->transport.input_end.error && !self->transport.input_size;
    pro_result result = peer_gone ? await_input(self) : exchange_handshake_messages(self);
    /* OpenSSL verifies nothing under an anonymous cipher, which the system's settings may allow. */
    if (!result.error && self->settings->requires_certificate &&
        !SSL_get0_peer_certificate(self->ssl))
        fail(self, (end_reason){.error = PRO_ECERTIFICATE}, "the peer showed no certificate");
    else if (!result.error)
        self->phase = SESSION_OPEN;
    else if (result.error == PRO_EOF)
        fail(self, (end_reason){.error = PRO_ETLS}, "the peer gave up during the handshake");
    else if (result.error != PRO_EAGAIN && self->phase != SESSION_FAILED)
        fail(self, (end_reason){result.error, result.native}, NULL);
    pro__transport_send(&self->transport);
}

/* The handshake runs only in handlers, since a request may come from a fiber with a small stack.
 * A server's begins with the first input, so a silent client does not cost OpenSSL's buffers. */
static pro_result check_open(session *self) {
    if (self->phase == SESSION_NEW) {
        self->phase = SESSION_HANDSHAKING;
        if (self->settings->is_server)
            pro__transport_receive(&self->transport);
        else
            pro__transport_notify_soon(&self->transport);
    }
    return self->phase == SESSION_HANDSHAKING ? pro_result_of_error(PRO_EAGAIN)
                                              : end_result(self->failure);
}

/* A last flight that could not be sent is left for a write to report: there may be data to read. */
pro_result pro__tls_handshake_outcome(session *self) {
    pro_result result = check_open(self);
    return !result.error && transport_is_sending(&self->transport) ? pro_result_of_error(PRO_EAGAIN)
                                                                   : result;
}

void pro__tls_transport_changed(tls_transport *changed) {
    session *self = session_of_transport(changed);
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
    return self->transport.input_size || SSL_has_pending(self->ssl);
}

/* Stops without an error when the pieces are full or the input is used up. */
static pro_result decrypt_pieces(session *self, const pro_iovec *pieces, size_t count,
                                 uint64_t *total) {
    forget_errors();
    for (size_t filled = 0, size; count;) {
        int returned =
            SSL_read_ex(self->ssl, (char *)pieces->data + filled, pieces->size - filled, &size);
        if (!returned)
            return result_of_failure(self, returned);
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
    if (self->received_close_notify)
        return pro_result_of_error(PRO_EOF);
    /* The first read goes to OpenSSL regardless, which then frees the handshake's buffer. */
    if (self->has_read && !has_input(self))
        return await_input(self);
    self->has_read = true;
    uint64_t total = 0;
    result = decrypt_pieces(self, pieces, count, &total);
    if (self->transport.queued.size)
        pro__transport_send(&self->transport);            /* an alert */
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
            return result_of_failure(self, returned);
    }
    return (pro_result){.bytes = total};
}

static pro_result check_sent(const session *self) {
    return transport_is_sending(&self->transport) ? pro_result_of_error(PRO_EAGAIN)
                                                  : end_result(self->transport.output_end);
}

static pro_result write_plaintext(void *state, const pro_iovec *pieces, size_t count) {
    session *self = state;
    pro_result result = check_open(self);
    if (!result.error)
        result = self->sent_close_notify ? pro_result_of_error(PRO_EPIPE) : check_sent(self);
    if (result.error)
        return result;

    size_t total = 0;
    for (size_t i = 0; i < count && total < BATCH_SIZE; i++)
        total += pieces[i].size < BATCH_SIZE - total ? pieces[i].size : BATCH_SIZE - total;
    /* Memory comes first, because a failure inside OpenSSL would end the connection. */
    pro_loop *loop = self->transport.loop;
    char *scratch = count > 1 ? pro_loop_allocate(loop, RECORD_SIZE) : NULL;
    if ((count > 1 && !scratch) ||
        !pro__transport_reserve(&self->transport,
                                total + (total / RECORD_SIZE + 1) * RECORD_OVERHEAD))
        result = pro_result_of_error(PRO_ENOMEM);
    else
        result = encrypt_pieces(self, pieces, total, scratch);
    pro_loop_free(loop, scratch, RECORD_SIZE);
    pro__transport_send(&self->transport);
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

static pro_result send_close_notify(session *self) {
    /* SSL_shutdown fails for good while a ticket or key update has arrived only in close_session.
     */
    pro_result result =
        SSL_in_init(self->ssl) ? exchange_handshake_messages(self) : (pro_result){0};
    if (result.error)
        return result;
    if (!pro__transport_reserve(&self->transport, RECORD_OVERHEAD))
        return pro_result_of_error(PRO_ENOMEM);
    forget_errors();
    int returned = SSL_shutdown(self->ssl);
    if (returned < 0)
        return result_of_failure(self, returned);
    self->sent_close_notify = self->transport.wants_shutdown = true;
    return result;
}

static pro_result shut_down(void *state) {
    session *self = state;
    pro_result result = check_open(self);
    if (!result.error && !self->sent_close_notify) {
        result = send_close_notify(self);
        pro__transport_send(&self->transport);
    }
    return result.error ? result : flush(self);
}

/* Closing a TCP socket with unread input resets it, which drops what the kernel has yet to send.
 * With TLS the program cannot prevent that, for the peer's tickets and shutdown are input too. */
static pro_result linger(session *self) {
    tls_transport *connection = &self->transport;
    if (!self->has_written || self->received_close_notify || connection->input_end.error)
        return (pro_result){0};
    if (!self->linger_until)
        self->linger_until = pro_now() + LINGER;
    else if (pro_now() >= self->linger_until)
        return (pro_result){0};
    pro__transport_drop_input(connection);
    pro__transport_receive(connection);
    pro_set_deadline(&connection->receive, self->linger_until);
    return pro_result_of_error(PRO_EAGAIN);
}

static pro_result close_session(void *state) {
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

void pro__tls_session_free(void *state) {
    session *self = state;
    SSL_free(self->ssl);
    OPENSSL_free(self->protocol);
    OPENSSL_free(self->peer);
    OPENSSL_free(self->peer_chain);
    OPENSSL_free(self->cache_key);
    pro__tls_settings_release(self->settings);
    pro_tls_config_release(self->config);
    pro__transport_destroy(&self->transport);
    pro_loop_free(self->transport.loop, self, sizeof *self);
}

const pro_layer pro__tls_layer = {.read = read_plaintext,
                                  .write = write_plaintext,
                                  .flush = flush,
                                  .shutdown = shut_down,
                                  .close = close_session,
                                  .destroy = pro__tls_session_free};
