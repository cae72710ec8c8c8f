/* One TLS connection: the state of a TLS handle's layer. */
#ifndef PROACTOR_TLS_SESSION_H
#define PROACTOR_TLS_SESSION_H

#include "settings.h"
#include "transport.h"

#include <proactor/layer.h>

typedef enum session_phase {
    SESSION_NEW, /* no request has needed the handshake yet */
    SESSION_HANDSHAKING,
    SESSION_OPEN,
    SESSION_FAILED /* OpenSSL may not be asked for any more I/O */
} session_phase;

typedef struct session {
    SSL *ssl;
    pro_handle *handle;
    pro_tls_config *config;
    tls_settings *settings;
    session_phase phase;
    bool has_read;
    bool has_written;
    bool write_unconfirmed; /* the latest write has not been reported as sent */
    bool sent_close_notify;
    bool received_close_notify;
    bool closing;
    pro_time linger_until; /* 0 until a close begins to wait for the peer */
    end_reason failure;
    const char *failure_text;
    pro_op *handshake_waiter;
    char *protocol; /* these three are made when first asked for */
    char *peer;
    char *peer_chain;
    char *cache_key; /* the host and port of a client that resumes */
    tls_transport transport;
} session;

static inline session *session_of_transport(tls_transport *transport) {
    return (session *)(void *)((char *)transport - offsetof(session, transport));
}

extern const pro_layer pro__tls_layer;

/* The `changed` of a session's transport. */
void pro__tls_transport_changed(tls_transport *changed);

/* A request's wait for the handshake and its last flight. PRO_EAGAIN until they are through. */
pro_result pro__tls_handshake_outcome(session *self);

/* The layer's `destroy`. */
void pro__tls_session_free(void *state);

/* `configure` and pro_tls_ssl can change this, so the settings do not tell. */
static inline bool session_verifies(const session *self) {
    return SSL_get_verify_mode(self->ssl) & SSL_VERIFY_PEER;
}

#endif
