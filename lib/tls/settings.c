/* From options to an SSL_CTX. */
#include "settings.h"
#include "session_cache.h"
#include "transport.h"

#include <openssl/err.h>
#include <string.h>

enum {
    PROTOCOL_NAME_MAX = 255,
    IDENTITY_COUNT_MAX = 1 << 16,
    SESSION_CACHE_MAX = 4096
};

/* ALPN */

static int parse_protocols(tls_settings *settings, const char *text, pro_reason *why) {
    static const char separators[] = ", ";
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        if (length > PROTOCOL_NAME_MAX || settings->protocols_size + length >= PROTOCOL_LIST_MAX)
            return pro__tls_explain(why, PRO_ETOOLONG,
                                    "a protocol's name may have %d bytes, and the list %d",
                                    PROTOCOL_NAME_MAX, PROTOCOL_LIST_MAX - 1);
        unsigned char *entry = settings->protocols + settings->protocols_size;
        entry[0] = (unsigned char)length;
        memcpy(entry + 1, text, length);
        settings->protocols_size += 1 + (unsigned)length;
    }
    return 0;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *arg) {
    (void)ssl;
    const tls_settings *settings = arg;
    unsigned char *match;
    if (SSL_select_next_proto(&match, chosen_size, settings->protocols, settings->protocols_size,
                              offered, offered_size) != OPENSSL_NPN_NEGOTIATED)
        return SSL_TLSEXT_ERR_ALERT_FATAL;
    *chosen = match;
    return SSL_TLSEXT_ERR_OK;
}

/* SNI */

/* A name that was not acknowledged is not kept with the session, and is lost on resumption. */
static int acknowledge_name(SSL *ssl, int *alert, void *arg) {
    (void)ssl;
    (void)alert;
    (void)arg;
    return SSL_TLSEXT_ERR_OK;
}

/* Making the settings */

static int load_identities(tls_settings *settings, const pro_tls_options *options,
                           const tls_settings *replacing, pro_reason *why) {
    for (size_t i = 0; i < settings->identity_count; i++) {
        const pro_tls_identity *given = i ? &options->more_identities[i - 1] : &options->identity;
        int error = pro__tls_load_identity(&settings->identities[i], given, settings->context,
                                           replacing, why);
        if (error)
            return error;
    }
    const tls_identity *first = settings->identities;
    if (settings->identity_count && !SSL_CTX_use_cert_and_key(settings->context, first->certificate,
                                                              first->key, first->chain, 1))
        return PRO_ENOMEM;
    return 0;
}

static int set_up_server(tls_settings *settings) {
    SSL_CTX *context = settings->context;
    if (settings->verifies)
        SSL_CTX_set_verify(
            context,
            SSL_VERIFY_PEER |
                (settings->requires_certificate ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
            NULL);
    if (settings->protocols_size)
        SSL_CTX_set_alpn_select_cb(context, choose_protocol, settings);
    if (settings->identity_count > 1)
        SSL_CTX_set_cert_cb(context, pro__tls_choose_identity, settings);
    SSL_CTX_set_tlsext_servername_callback(context, acknowledge_name);
    return pro__tls_set_up_resumption(settings);
}

static bool has_trust(const pro_tls_options *options) {
    return options->trust_file || options->trust_pem;
}

static int set_up_client(tls_settings *settings, const pro_tls_options *options) {
    SSL_CTX *context = settings->context;
    SSL_CTX_set_verify(context, settings->verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    if (settings->verifies && !has_trust(options) && !SSL_CTX_set_default_verify_paths(context))
        return PRO_ENOMEM;
    /* This one returns 0 for success. */
    if (settings->protocols_size &&
        SSL_CTX_set_alpn_protos(context, settings->protocols, settings->protocols_size) != 0)
        return PRO_ENOMEM;
    return options->session_cache_size
               ? pro__tls_cache_create(settings, options->session_cache_size)
               : 0;
}

/* The system's configuration may already ask for more. */
static bool require_version(SSL_CTX *context, int version) {
    return SSL_CTX_get_min_proto_version(context) >= version ||
           SSL_CTX_set_min_proto_version(context, version);
}

static int run_configure(SSL_CTX *context, const pro_tls_options *options, pro_reason *why) {
    ERR_clear_error();
    int error = options->configure(context, options->configure_arg);
    if (error)
        pro__tls_explain(why, error, "the configure function failed: %s",
                         ERR_peek_error() ? pro__tls_openssl_reason() : pro_strerror(error));
    return error;
}

static int set_up(tls_settings *settings, const pro_tls_options *options,
                  const tls_settings *replacing, pro_reason *why) {
    settings->bio_method = pro__transport_method_create();
    settings->context =
        SSL_CTX_new(settings->is_server ? TLS_server_method() : TLS_client_method());
    SSL_CTX *context = settings->context;
    if (!settings->bio_method || !context ||
        !require_version(context, options->require_tls13 ? TLS1_3_VERSION : TLS1_2_VERSION))
        return pro__tls_explain(why, PRO_ETLS, "cannot set up TLS: %s", pro__tls_openssl_reason());
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(context, 1);

    int error = parse_protocols(settings, options->protocols ? options->protocols : "", why);
    if (!error)
        error = load_identities(settings, options, replacing, why);
    if (!error && has_trust(options))
        error = pro__tls_load_trust(settings, options, why);
    if (!error)
        error = settings->is_server ? set_up_server(settings) : set_up_client(settings, options);
    return !error && options->configure ? run_configure(context, options, why) : error;
}

static int check_options(const pro_tls_options *options, bool is_server, pro_reason *why) {
    size_t more = options->more_identity_count;
    if (more && (!is_server || !options->more_identities || more >= IDENTITY_COUNT_MAX))
        return pro__tls_explain(why, PRO_EINVAL,
                                "more_identities must be a server's array of fewer than %d",
                                IDENTITY_COUNT_MAX);
    if (is_server && options->insecure_skip_verify)
        return pro__tls_explain(why, PRO_EINVAL, "insecure_skip_verify is for clients only");
    if (options->client_certificate_optional && !(is_server && has_trust(options)))
        return pro__tls_explain(
            why, PRO_EINVAL,
            "client_certificate_optional is for a server that has trust_file or trust_pem");
    if (options->session_cache_size > (is_server ? 0 : SESSION_CACHE_MAX))
        return pro__tls_explain(why, PRO_EINVAL,
                                "session_cache_size is for clients only, and at most %d",
                                SESSION_CACHE_MAX);
    return 0;
}

int pro__tls_settings_create(tls_settings **created, const pro_tls_options *options, bool is_server,
                             const tls_settings *replacing, pro_reason *why) {
    int error = check_options(options, is_server, why);
    if (error)
        return error;
    const pro_tls_identity *own = &options->identity;
    bool has_identity =
        is_server || own->certificate_file || own->key_file || own->certificate_pem || own->key_pem;
    size_t count = has_identity + options->more_identity_count;
    tls_settings *settings = OPENSSL_zalloc(sizeof *settings + count * sizeof(tls_identity));
    if (!settings)
        return PRO_ENOMEM;
    atomic_init(&settings->references, 1);
    settings->is_server = is_server;
    settings->verifies = is_server ? has_trust(options) : !options->insecure_skip_verify;
    settings->requires_certificate = settings->verifies && !options->client_certificate_optional;
    settings->identity_count = count;

    ERR_clear_error();
    error = set_up(settings, options, replacing, why);
    ERR_clear_error();
    if (error)
        pro__tls_settings_release(settings);
    else
        *created = settings;
    return error;
}

void pro__tls_settings_release(tls_settings *settings) {
    if (!settings || atomic_fetch_sub(&settings->references, 1) > 1)
        return;
    SSL_CTX_free(settings->context);
    BIO_meth_free(settings->bio_method);
    pro__tls_cache_free(settings->sessions);
    for (size_t i = 0; i < settings->identity_count; i++)
        pro__tls_free_identity(&settings->identities[i]);
    OPENSSL_free(settings);
}
