/* From options to an SSL_CTX, and the choices that a server makes for each client. */
#include "config.h"
#include "transport.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

enum {
    PROTOCOL_NAME_MAX = 255,
    IDENTITY_COUNT_MAX = 1 << 16
};

/* ALPN */

static int parse_protocols(pro_tls_config *config, const char *text, pro_reason *why) {
    static const char separators[] = ", ";
    for (size_t length; *(text += strspn(text, separators)); text += length) {
        length = strcspn(text, separators);
        if (length > PROTOCOL_NAME_MAX || config->protocols_size + length >= PROTOCOL_LIST_MAX)
            return pro__tls_explain(why, PRO_ETOOLONG,
                                    "a protocol's name may have %d bytes, and the list %d",
                                    PROTOCOL_NAME_MAX, PROTOCOL_LIST_MAX - 1);
        unsigned char *entry = config->protocols + config->protocols_size;
        entry[0] = (unsigned char)length;
        memcpy(entry + 1, text, length);
        config->protocols_size += 1 + (unsigned)length;
    }
    return 0;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *arg) {
    (void)ssl;
    const pro_tls_config *config = arg;
    unsigned char *match;
    if (SSL_select_next_proto(&match, chosen_size, config->protocols, config->protocols_size,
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

static int choose_identity(SSL *ssl, void *arg) {
    const pro_tls_config *config = arg;
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    if (!name || name[0] == '.') /* which would match any subdomain */
        return 1;
    for (size_t i = 0; i < config->identity_count; i++) {
        const tls_identity *identity = &config->identities[i];
        if (X509_check_host(identity->certificate, name, 0, HOST_CHECK_FLAGS, NULL) != 1)
            continue;
        SSL_certs_clear(ssl); /* or the fallback would stay on offer, if its key type differs */
        return SSL_use_cert_and_key(ssl, identity->certificate, identity->key, identity->chain, 1);
    }
    return 1;
}

/* Making a config */

static int load_identities(pro_tls_config *config, const pro_tls_options *options,
                           pro_reason *why) {
    for (size_t i = 0; i < config->identity_count; i++) {
        const pro_tls_identity *files = i ? &options->more_identities[i - 1] : &options->identity;
        tls_identity *identity = &config->identities[i];
        if (!files)
            return PRO_EINVAL;
        int error = pro__tls_load_identity(identity, files, why);
        if (error)
            return error;
        /* OpenSSL refuses a key that is too weak. Better now than in a client's handshake. */
        SSL *trial = SSL_new(config->context);
        bool usable = trial && SSL_use_cert_and_key(trial, identity->certificate, identity->key,
                                                    identity->chain, 1);
        SSL_free(trial);
        if (!usable)
            return pro__tls_explain(why, PRO_ECERTIFICATE,
                                    "cannot use the certificate file '%.300s': %s",
                                    files->certificate_file, pro__tls_openssl_reason());
    }
    const tls_identity *first = config->identities;
    if (config->identity_count &&
        !SSL_CTX_use_cert_and_key(config->context, first->certificate, first->key, first->chain, 1))
        return PRO_ENOMEM;
    return 0;
}

static int set_up_server(pro_tls_config *config) {
    SSL_CTX *context = config->context;
    if (config->verifies)
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, NULL);
    if (config->protocols_size)
        SSL_CTX_set_alpn_select_cb(context, choose_protocol, config);
    if (config->identity_count > 1)
        SSL_CTX_set_cert_cb(context, choose_identity, config);
    SSL_CTX_set_tlsext_servername_callback(context, acknowledge_name);
    return pro__tls_set_up_resumption(config);
}

static int set_up_client(pro_tls_config *config, const pro_tls_options *options) {
    SSL_CTX *context = config->context;
    SSL_CTX_set_verify(context, config->verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, NULL);
    if (config->verifies && !options->trust_file && !SSL_CTX_set_default_verify_paths(context))
        return PRO_ENOMEM;
    /* This one returns 0 for success. */
    if (config->protocols_size &&
        SSL_CTX_set_alpn_protos(context, config->protocols, config->protocols_size) != 0)
        return PRO_ENOMEM;
    return 0;
}

/* The system's configuration may already ask for more. */
static bool require_version(SSL_CTX *context, int version) {
    return SSL_CTX_get_min_proto_version(context) >= version ||
           SSL_CTX_set_min_proto_version(context, version);
}

static int set_up(pro_tls_config *config, const pro_tls_options *options, pro_reason *why) {
    config->bio_method = pro__transport_method_create();
    config->context = SSL_CTX_new(config->is_server ? TLS_server_method() : TLS_client_method());
    SSL_CTX *context = config->context;
    if (!config->bio_method || !context ||
        !require_version(context, options->require_tls13 ? TLS1_3_VERSION : TLS1_2_VERSION))
        return pro__tls_explain(why, PRO_ETLS, "cannot set up TLS: %s", pro__tls_openssl_reason());
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(context, 1);

    int error = parse_protocols(config, options->protocols ? options->protocols : "", why);
    if (!error)
        error = load_identities(config, options, why);
    if (!error && options->trust_file)
        error = pro__tls_load_trust(config, options->trust_file, why);
    if (error)
        return error;
    return config->is_server ? set_up_server(config) : set_up_client(config, options);
}

static int check_options(const pro_tls_options *options, bool is_server, pro_reason *why) {
    size_t more = options->more_identity_count;
    if (more && (!is_server || !options->more_identities || more >= IDENTITY_COUNT_MAX))
        return pro__tls_explain(why, PRO_EINVAL,
                                "more_identities must be a server's array of fewer than %d",
                                IDENTITY_COUNT_MAX);
    if (is_server && options->insecure_skip_verify)
        return pro__tls_explain(why, PRO_EINVAL, "insecure_skip_verify is for clients only");
    return 0;
}

static int create(pro_tls_config **created, const pro_tls_options *options, bool is_server,
                  pro_reason *why) {
    int error = check_options(options, is_server, why);
    if (error)
        return error;
    bool has_identity =
        is_server || options->identity.certificate_file || options->identity.key_file;
    size_t count = has_identity + options->more_identity_count;
    pro_tls_config *config = calloc(1, sizeof *config + count * sizeof(tls_identity));
    if (!config)
        return PRO_ENOMEM;
    atomic_init(&config->references, 1);
    config->is_server = is_server;
    config->verifies = is_server ? options->trust_file != NULL : !options->insecure_skip_verify;
    config->identity_count = count;

    ERR_clear_error();
    error = set_up(config, options, why);
    ERR_clear_error();
    if (error)
        pro_tls_config_release(config);
    else
        *created = config;
    return error;
}

static int create_and_explain(pro_tls_config **config, const pro_tls_options *options,
                              bool is_server, pro_reason *why) {
    pro_reason unwanted;
    why = why ? why : &unwanted;
    why->text[0] = '\0';
    int error = PRO_EINVAL;
    if (config) {
        *config = NULL;
        error = create(config, options ? options : &(pro_tls_options){0}, is_server, why);
    }
    if (error && !why->text[0])
        pro__tls_explain(why, error, "cannot set up TLS: %s", pro_strerror(error));
    return error;
}

int pro_tls_server_config(pro_tls_config **config, const pro_tls_options *options,
                          pro_reason *why) {
    return create_and_explain(config, options, true, why);
}

int pro_tls_client_config(pro_tls_config **config, const pro_tls_options *options,
                          pro_reason *why) {
    return create_and_explain(config, options, false, why);
}

void pro_tls_config_release(pro_tls_config *config) {
    if (!config || atomic_fetch_sub(&config->references, 1) > 1)
        return;
    SSL_CTX_free(config->context);
    BIO_meth_free(config->bio_method);
    for (size_t i = 0; i < config->identity_count; i++)
        pro__tls_free_identity(&config->identities[i]);
    free(config);
}
