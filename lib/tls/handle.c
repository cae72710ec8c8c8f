/* Making a TLS handle, and what the program can ask of one. */
#include "peer_chain.h"
#include "session.h"
#include "session_cache.h"

#include <proactor/extend.h>
#include <proactor/handle.h>

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

enum {
    HOST_MAX = 255
};

static session *session_of(const pro_handle *handle) {
    return pro_layer_state(handle, &pro__tls_layer);
}

static const char host_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";

/* Takes off the brackets of "[::1]" and the last dot of "example.org.". To OpenSSL an empty name
 * would mean any host and a leading dot any subdomain, and it reads an address only up to a space,
 * so those are refused. */
static bool normalise_host(const char *host, char name[HOST_MAX + 1]) {
    size_t length = strlen(host);
    if (length > 1 && host[0] == '[' && host[length - 1] == ']') {
        host++;
        length -= 2;
    } else if (length && host[length - 1] == '.') {
        length--;
    }
    if (!length || length > HOST_MAX || host[0] == '.' || strspn(host, host_characters) < length)
        return false;
    memcpy(name, host, length);
    name[length] = '\0';
    return true;
}

static int expect_host(SSL *ssl, const char *name) {
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name))
        return 0; /* RFC 6066 allows no address in SNI */
    if (strchr(name, ':'))
        return PRO_EINVAL; /* a port was left on */
    SSL_set_hostflags(ssl, HOST_CHECK_FLAGS);
    return SSL_set1_host(ssl, name) && SSL_set_tlsext_host_name(ssl, name) ? 0 : PRO_ENOMEM;
}

static int create_ssl(session *self, const char *host) {
    if (self->settings->is_server ? host != NULL : self->settings->verifies && !host)
        return PRO_EINVAL;
    self->ssl = SSL_new(self->settings->context);
    BIO *bio = self->ssl ? BIO_new(self->settings->bio_method) : NULL;
    if (!bio)
        return PRO_ENOMEM;
    BIO_set_data(bio, &self->transport);
    BIO_set_init(bio, 1);
    SSL_set_bio(self->ssl, bio, bio); /* which takes the one reference */
    if (self->settings->is_server)
        SSL_set_accept_state(self->ssl);
    else
        SSL_set_connect_state(self->ssl);
    if (!host)
        return 0;
    char name[HOST_MAX + 1];
    int error = normalise_host(host, name) ? expect_host(self->ssl, name) : PRO_EINVAL;
    return !error && self->settings->sessions ? pro__tls_cache_attach(self, name) : error;
}

int pro_tls_wrap(pro_tls_config *config, pro_handle *transport, const char *host,
                 pro_handle **handle) {
    if (handle)
        *handle = NULL;
    if (!config || !transport || !handle)
        return PRO_EINVAL;
    pro_loop *loop = pro_handle_loop(transport);
    session *self = pro_loop_allocate(loop, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    *self = (session){
        .config = pro__tls_config_retain(config),
        .settings = pro__tls_config_settings(config),
        .transport = {.loop = loop, .handle = transport, .changed = pro__tls_transport_changed}};

    int error = create_ssl(self, host);
    if (!error)
        error = pro_layer_push(transport, &pro__tls_layer, self, handle);
    if (error) {
        ERR_clear_error();
        pro__tls_session_free(self);
        return error;
    }
    self->handle = *handle;
    return 0;
}

/* Waiting for the handshake */

static session *session_of_op(pro_op *op) {
    return session_of(pro_op_request(op)->handle);
}

static int prepare_handshake(pro_op *op) {
    return session_of_op(op) ? 0 : PRO_EINVAL;
}

static void start_handshake(pro_op *op) {
    session *self = session_of_op(op);
    pro_result result = pro__tls_handshake_outcome(self);
    if (result.error == PRO_EAGAIN)
        self->handshake_waiter = op;
    else
        pro_op_finish(op, result);
}

static void cancel_handshake(pro_op *op) {
    session_of_op(op)->handshake_waiter = NULL;
    pro_op_finish(op, (pro_result){.error = PRO_ECANCELED});
}

pro_request pro_tls_handshake(pro_handle *handle) {
    static const pro_class kind = {.name = "tls_handshake",
                                   .flags = PRO_CLASS_WRITES,
                                   .prepare = prepare_handshake,
                                   .start = start_handshake,
                                   .cancel = cancel_handshake};
    return (pro_request){.kind = &kind, .handle = handle};
}

/* Describing */

static char *copy_protocol(const SSL *ssl) {
    const unsigned char *name;
    unsigned size;
    SSL_get0_alpn_selected(ssl, &name, &size);
    return size ? OPENSSL_strndup((const char *)name, size) : NULL;
}

/* A verify callback of the program's may have let a bad certificate pass. */
static bool has_verified_peer(const session *self) {
    return session_verifies(self) && SSL_get0_peer_certificate(self->ssl) &&
           SSL_get_verify_result(self->ssl) == X509_V_OK;
}

static char *copy_subject(const X509 *certificate) {
    BIO *text = BIO_new(BIO_s_mem());
    char *copy = NULL;
    if (text &&
        X509_NAME_print_ex(text, X509_get_subject_name(certificate), 0, XN_FLAG_RFC2253) >= 0) {
        char *data;
        long size = BIO_get_mem_data(text, &data);
        copy = OPENSSL_strndup(size ? data : "", (size_t)size);
    }
    BIO_free(text);
    return copy;
}

pro_tls_info pro_tls_describe(pro_handle *handle) {
    session *self = session_of(handle);
    /* Until the handshake ends, a client's second hello can free the name in its first. */
    if (!self || self->closing || self->phase < SESSION_OPEN)
        return (pro_tls_info){0};
    pro_tls_info info = {.server_name = SSL_get_servername(self->ssl, TLSEXT_NAMETYPE_host_name),
                         .failure = self->failure_text};
    if (self->phase != SESSION_OPEN)
        return info;
    if (!self->protocol)
        self->protocol = copy_protocol(self->ssl);
    if (!self->peer && has_verified_peer(self))
        self->peer = copy_subject(SSL_get0_peer_certificate(self->ssl));
    info.version = SSL_get_version(self->ssl);
    info.cipher = SSL_get_cipher_name(self->ssl);
    info.protocol = self->protocol;
    info.peer = self->peer;
    info.resumed = SSL_session_reused(self->ssl);
    return info;
}

int pro_tls_peer_chain(pro_handle *handle, const char **pem) {
    if (pem)
        *pem = NULL;
    session *self = session_of(handle);
    if (!self || !pem)
        return PRO_EINVAL;
    if (self->closing || self->phase != SESSION_OPEN)
        return PRO_ENOTCONN;
    if (!has_verified_peer(self))
        return PRO_ENOENT;
    if (!self->peer_chain)
        self->peer_chain = pro__tls_chain_as_pem(self->ssl);
    *pem = self->peer_chain;
    return *pem ? 0 : PRO_ENOMEM;
}

SSL *pro_tls_ssl(pro_handle *handle) {
    session *self = session_of(handle);
    return self && !self->closing ? self->ssl : NULL;
}
