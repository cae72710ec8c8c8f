/* Reading certificates and keys, and saying exactly what is wrong with them. */
#include "settings.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Keeps the descriptor from child processes. */
#ifdef _WIN32
#define READ_MODE "rN"
#else
#define READ_MODE "re"
#endif

enum {
    NAMED_AUTHORITIES_MAX = 64 /* all their names must fit one handshake message */
};

int pro__tls_explain(pro_reason *why, int error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->text, sizeof why->text, format, arguments);
    va_end(arguments);
    return error;
}

const char *pro__tls_openssl_reason(void) {
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    return reason ? reason : "unknown error in OpenSSL";
}

/* PEM in a file or in memory. */
typedef struct pem_source {
    const char *path;
    const char *text;
    char name[240]; /* for messages, such as "the key file 'a.pem'" */
} pem_source;

static int name_source(pem_source *source, const char *what, const char *path, const char *text,
                       pro_reason *why) {
    *source = (pem_source){.path = path, .text = text};
    if (path)
        snprintf(source->name, sizeof source->name, "the %s file '%.200s'", what, path);
    else
        snprintf(source->name, sizeof source->name, "the text of %s_pem", what);
    if (path && text)
        return pro__tls_explain(why, PRO_EINVAL, "give %s_file or %s_pem, not both", what, what);
    return 0;
}

static int open_source(BIO **input, const pem_source *source, pro_reason *why) {
    errno = 0;
    *input =
        source->path ? BIO_new_file(source->path, READ_MODE) : BIO_new_mem_buf(source->text, -1);
    if (*input)
        return 0;
    int error = errno ? pro_error_from_native(errno) : PRO_ENOMEM;
    return pro__tls_explain(why, error, "cannot read %s: %s", source->name, pro_strerror(error));
}

typedef struct password_request {
    const char *password;
    bool asked;
} password_request;

/* Without this, OpenSSL would prompt on the terminal. */
static int supply_password(char *buffer, int size, int writing, void *arg) {
    (void)writing;
    password_request *request = arg;
    request->asked = true;
    size_t length = request->password ? strlen(request->password) : 0;
    if (!request->password || length > (size_t)size)
        return -1;
    memcpy(buffer, request->password, length);
    return (int)length;
}

/* Appends every certificate in the source, of which there must be at least one. */
static int read_certificates(STACK_OF(X509) * list, const pem_source *source, pro_reason *why) {
    BIO *file;
    int error = open_source(&file, source, why);
    if (error)
        return error;
    password_request none = {0};
    for (X509 *next;
         !error && (next = PEM_read_bio_X509_AUX(file, NULL, supply_password, &none));) {
        if (!sk_X509_push(list, next)) {
            X509_free(next);
            error = PRO_ENOMEM;
        }
    }
    BIO_free(file);
    if (error)
        return error;
    unsigned long last = ERR_peek_last_error(); /* reading on past the end always leaves one */
    if (ERR_GET_LIB(last) != ERR_LIB_PEM || ERR_GET_REASON(last) != PEM_R_NO_START_LINE)
        return pro__tls_explain(why, PRO_ECERTIFICATE, "%s is damaged: %s", source->name,
                                pro__tls_openssl_reason());
    ERR_clear_error();
    if (!sk_X509_num(list))
        return pro__tls_explain(why, PRO_ECERTIFICATE, "%s holds no PEM certificate", source->name);
    return 0;
}

static int read_key(EVP_PKEY **key, const pem_source *source, const char *password,
                    pro_reason *why) {
    BIO *file;
    int error = open_source(&file, source, why);
    if (error)
        return error;
    password_request request = {.password = password};
    *key = PEM_read_bio_PrivateKey(file, NULL, supply_password, &request);
    BIO_free(file);
    if (*key)
        return 0;
    const char *cause = "holds no PEM private key";
    if (request.asked)
        cause = request.password ? "does not open with this password"
                                 : "is encrypted, and no password was given";
    return pro__tls_explain(why, PRO_ECERTIFICATE, "%s %s", source->name, cause);
}

/* OpenSSL refuses a key that is too weak. Better now than in a client's handshake. */
static bool is_usable(const tls_identity *identity, SSL_CTX *context) {
    SSL *trial = SSL_new(context);
    bool usable = trial && SSL_use_cert_and_key(trial, identity->certificate, identity->key,
                                                identity->chain, 1);
    SSL_free(trial);
    return usable;
}

/* A reload must not replace a certificate that works with one that peers refuse. One that is
 * already in use passes, so that its expiry does not hold up the renewal of the others. */
static int check_dates(const X509 *certificate, const pem_source *source,
                       const tls_settings *replacing, pro_reason *why) {
    time_t now = tls_now();
    bool early = X509_cmp_time(X509_get0_notBefore(certificate), &now) >= 0;
    if (!early && X509_cmp_time(X509_get0_notAfter(certificate), &now) > 0)
        return 0;
    for (size_t i = 0; i < replacing->identity_count; i++)
        if (X509_cmp(certificate, replacing->identities[i].certificate) == 0)
            return 0;
    return pro__tls_explain(why, PRO_ECERTIFICATE, "the first certificate in %s %s", source->name,
                            early ? "is not yet valid" : "has expired");
}

int pro__tls_load_identity(tls_identity *identity, const pro_tls_identity *given, SSL_CTX *context,
                           const tls_settings *replacing, pro_reason *why) {
    if (!(given->certificate_file || given->certificate_pem) ||
        !(given->key_file || given->key_pem))
        return pro__tls_explain(why, PRO_EINVAL, "an identity needs a certificate and a key");
    identity->chain = sk_X509_new_null();
    if (!identity->chain)
        return PRO_ENOMEM;
    pem_source chain, key;
    int error =
        name_source(&chain, "certificate", given->certificate_file, given->certificate_pem, why);
    if (!error)
        error = name_source(&key, "key", given->key_file, given->key_pem, why);
    if (!error)
        error = read_certificates(identity->chain, &chain, why);
    if (!error)
        error = read_key(&identity->key, &key, given->key_password, why);
    if (error)
        return error;
    identity->certificate = sk_X509_shift(identity->chain);
    if (X509_check_private_key(identity->certificate, identity->key) != 1)
        return pro__tls_explain(why, PRO_ECERTIFICATE,
                                "%s does not match the first certificate in %s", key.name,
                                chain.name);
    if (!is_usable(identity, context))
        return pro__tls_explain(why, PRO_ECERTIFICATE, "cannot use %s: %s", chain.name,
                                pro__tls_openssl_reason());
    return replacing ? check_dates(identity->certificate, &chain, replacing, why) : 0;
}

void pro__tls_free_identity(const tls_identity *identity) {
    X509_free(identity->certificate);
    sk_X509_pop_free(identity->chain, X509_free);
    EVP_PKEY_free(identity->key);
}

int pro__tls_load_trust(const tls_settings *settings, const pro_tls_options *options,
                        pro_reason *why) {
    pem_source source;
    int error = name_source(&source, "trust", options->trust_file, options->trust_pem, why);
    if (error)
        return error;
    SSL_CTX *context = settings->context;
    STACK_OF(X509) *trusted = sk_X509_new_null();
    error = trusted ? read_certificates(trusted, &source, why) : PRO_ENOMEM;
    /* A client with several certificates chooses by these names. Given none, it must guess. */
    bool names_them = settings->is_server && sk_X509_num(trusted) <= NAMED_AUTHORITIES_MAX;
    for (int i = 0; !error && i < sk_X509_num(trusted); i++) {
        X509 *certificate = sk_X509_value(trusted, i);
        if (!X509_STORE_add_cert(SSL_CTX_get_cert_store(context), certificate) ||
            (names_them && !SSL_CTX_add_client_CA(context, certificate)))
            error = PRO_ENOMEM;
    }
    sk_X509_pop_free(trusted, X509_free);
    /* Without this, only those that are self-signed would be trusted. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    return error;
}
