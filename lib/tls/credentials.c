/* Reading certificates and keys, and saying exactly what is wrong with them. */
#include "config.h"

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

static int open_file(BIO **file, const char *what, const char *path, pro_reason *why) {
    errno = 0;
    *file = BIO_new_file(path, READ_MODE);
    if (*file)
        return 0;
    int error = errno ? pro_error_from_native(errno) : PRO_ENOMEM;
    return pro__tls_explain(why, error, "cannot read the %s '%.300s': %s", what, path,
                            pro_strerror(error));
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

/* Appends every certificate in the file, of which there must be at least one. */
static int read_certificates(STACK_OF(X509) * list, const char *what, const char *path,
                             pro_reason *why) {
    BIO *file;
    int error = open_file(&file, what, path, why);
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
        return pro__tls_explain(why, PRO_ECERTIFICATE, "the %s '%.300s' is damaged: %s", what, path,
                                pro__tls_openssl_reason());
    ERR_clear_error();
    if (!sk_X509_num(list))
        return pro__tls_explain(why, PRO_ECERTIFICATE, "the %s '%.300s' holds no PEM certificate",
                                what, path);
    return 0;
}

static int read_key(EVP_PKEY **key, const pro_tls_identity *files, pro_reason *why) {
    BIO *file;
    int error = open_file(&file, "key file", files->key_file, why);
    if (error)
        return error;
    password_request request = {.password = files->key_password};
    *key = PEM_read_bio_PrivateKey(file, NULL, supply_password, &request);
    BIO_free(file);
    if (*key)
        return 0;
    const char *cause = "holds no PEM private key";
    if (request.asked)
        cause = request.password ? "does not open with this password"
                                 : "is encrypted, and no password was given";
    return pro__tls_explain(why, PRO_ECERTIFICATE, "the key file '%.300s' %s", files->key_file,
                            cause);
}

int pro__tls_load_identity(tls_identity *identity, const pro_tls_identity *files, pro_reason *why) {
    if (!files->certificate_file || !files->key_file)
        return pro__tls_explain(why, PRO_EINVAL, "an identity needs a certificate and a key file");
    identity->chain = sk_X509_new_null();
    if (!identity->chain)
        return PRO_ENOMEM;
    int error =
        read_certificates(identity->chain, "certificate file", files->certificate_file, why);
    if (!error)
        error = read_key(&identity->key, files, why);
    if (error)
        return error;
    identity->certificate = sk_X509_shift(identity->chain);
    if (X509_check_private_key(identity->certificate, identity->key) != 1)
        return pro__tls_explain(why, PRO_ECERTIFICATE,
                                "the key in '%.200s' does not match the first certificate in "
                                "'%.200s'",
                                files->key_file, files->certificate_file);
    return 0;
}

void pro__tls_free_identity(const tls_identity *identity) {
    X509_free(identity->certificate);
    sk_X509_pop_free(identity->chain, X509_free);
    EVP_PKEY_free(identity->key);
}

int pro__tls_load_trust(const pro_tls_config *config, const char *path, pro_reason *why) {
    SSL_CTX *context = config->context;
    STACK_OF(X509) *trusted = sk_X509_new_null();
    int error = trusted ? read_certificates(trusted, "trust file", path, why) : PRO_ENOMEM;
    /* A client with several certificates chooses by these names. Given none, it must guess. */
    bool names_them = config->is_server && sk_X509_num(trusted) <= NAMED_AUTHORITIES_MAX;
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
