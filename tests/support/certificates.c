#include "certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <stdio.h>

enum {
    HOUR = 3600
};

static const char *path_for(const char *name, const char *suffix) {
    char file[100];
    snprintf(file, sizeof file, "%s.%s", name, suffix);
    return test_path(file);
}

static void extend(X509 *certificate, int kind, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, NULL, kind, value);
    CHECK(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

static X509 *draft(certificate_plan plan, EVP_PKEY *key) {
    X509 *certificate = X509_new();
    CHECK(certificate && X509_set_version(certificate, X509_VERSION_3));
    CHECK(X509_set_pubkey(certificate, key));
    CHECK(X509_gmtime_adj(X509_getm_notBefore(certificate),
                          plan.not_yet_valid ? HOUR / 2 : -2 * HOUR));
    int seconds_left = plan.seconds_left ? plan.seconds_left : HOUR;
    CHECK(X509_gmtime_adj(X509_getm_notAfter(certificate), plan.expired ? -HOUR : seconds_left));
    CHECK(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                     (const unsigned char *)plan.name, -1, -1, 0));
    if (plan.hosts)
        extend(certificate, NID_subject_alt_name, plan.hosts);
    else
        extend(certificate, NID_basic_constraints, "critical,CA:TRUE");
    return certificate;
}

static void sign_and_write(X509 *certificate, X509 *issuer, EVP_PKEY *key, const char *path) {
    CHECK(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)));
    CHECK(X509_sign(certificate, key, EVP_PKEY_is_a(key, "ED25519") ? NULL : EVP_sha256()));
    BIO *file = BIO_new_file(path, "w");
    CHECK(file && PEM_write_bio_X509(file, certificate));
    CHECK(issuer == certificate || PEM_write_bio_X509(file, issuer));
    BIO_free(file);
}

static void issue(X509 *certificate, const pro_tls_identity *by, const char *path) {
    BIO *certificate_file = BIO_new_file(by->certificate_file, "r");
    BIO *key_file = BIO_new_file(by->key_file, "r");
    X509 *issuer = PEM_read_bio_X509(certificate_file, NULL, NULL, NULL);
    EVP_PKEY *key = PEM_read_bio_PrivateKey(key_file, NULL, NULL, NULL);
    CHECK(issuer && key);
    sign_and_write(certificate, issuer, key, path);
    X509_free(issuer);
    EVP_PKEY_free(key);
    BIO_free(certificate_file);
    BIO_free(key_file);
}

pro_tls_identity make_identity(certificate_plan plan) {
    need_real_system("a file that OpenSSL writes");
    pro_tls_identity made = {.certificate_file = path_for(plan.name, "crt"),
                             .key_file = path_for(plan.name, "key"),
                             .key_password = plan.password};
    EVP_PKEY *key = plan.ed25519 ? EVP_PKEY_Q_keygen(NULL, NULL, "ED25519")
                    : plan.rsa   ? EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)2048)
                                 : EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
    BIO *file = BIO_new_file(made.key_file, "w");
    CHECK(key && file);
    CHECK(PEM_write_bio_PrivateKey(file, key, plan.password ? EVP_aes_128_cbc() : NULL, NULL, 0,
                                   NULL, (void *)plan.password));
    BIO_free(file);

    X509 *certificate = draft(plan, key);
    if (plan.issuer)
        issue(certificate, plan.issuer, made.certificate_file);
    else
        sign_and_write(certificate, certificate, key, made.certificate_file);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return made;
}

const char *pem_of(const char *path) {
    enum {
        ROOM = 8192
    };
    char *text = test_alloc(ROOM);
    FILE *file = fopen(path, "rb");
    CHECK(file && fread(text, 1, ROOM, file) < ROOM);
    fclose(file);
    return text;
}

static void release_config(void *config) {
    pro_tls_config_release(config);
}

static pro_tls_config *kept_config(bool is_server, const pro_tls_options *options) {
    pro_tls_config *config;
    pro_reason why;
    if ((is_server ? pro_tls_server_config : pro_tls_client_config)(&config, options, &why))
        FAIL("%s", why.text);
    test_cleanup(release_config, config);
    return config;
}

pro_tls_config *server_config(pro_tls_options options) {
    return kept_config(true, &options);
}

pro_tls_config *client_config(pro_tls_options options) {
    return kept_config(false, &options);
}

pro_handle *wrap(pro_tls_config *config, pro_handle *transport, const char *host) {
    pro_handle *handle;
    CHECK_OK(pro_tls_wrap(config, transport, host, &handle));
    return keep(handle);
}
