/* Which of a server's identities a client gets. */
#include "settings.h"

#include <openssl/x509v3.h>

static bool covers(const tls_identity *identity, const char *name) {
    return X509_check_host(identity->certificate, name, 0, HOST_CHECK_FLAGS, NULL) == 1;
}

static const ASN1_OCTET_STRING *alternative_names(const X509 *certificate) {
    int index = X509_get_ext_by_NID(certificate, NID_subject_alt_name, -1);
    return index < 0 ? NULL : X509_EXTENSION_get_data(X509_get_ext(certificate, index));
}

static bool have_same_names(const X509 *one, const X509 *other) {
    const ASN1_OCTET_STRING *names = alternative_names(one), *others = alternative_names(other);
    if (names && others)
        return ASN1_OCTET_STRING_cmp(names, others) == 0;
    return !names && !others && X509_subject_name_cmp(one, other) == 0;
}

/* In TLS 1.2 the cipher suite names the type of the key too. */
static bool shares_a_cipher_for(const SSL *ssl, const EVP_PKEY *key) {
    bool is_rsa = EVP_PKEY_is_a(key, "RSA") || EVP_PKEY_is_a(key, "RSA-PSS");
    const STACK_OF(SSL_CIPHER) *ours = SSL_get_ciphers(ssl), *theirs = SSL_get_client_ciphers(ssl);
    for (int i = 0; i < sk_SSL_CIPHER_num(ours); i++) {
        const SSL_CIPHER *cipher = sk_SSL_CIPHER_value(ours, i);
        if (SSL_CIPHER_get_auth_nid(cipher) != (is_rsa ? NID_auth_rsa : NID_auth_ecdsa))
            continue;
        for (int j = 0; j < sk_SSL_CIPHER_num(theirs); j++)
            if (SSL_CIPHER_get_id(sk_SSL_CIPHER_value(theirs, j)) == SSL_CIPHER_get_id(cipher))
                return true;
    }
    return false;
}

static bool client_supports(SSL *ssl, const tls_identity *identity) {
    int passed = SSL_check_chain(ssl, identity->certificate, identity->key, identity->chain);
    /* In TLS 1.3 this flag says that a shared signature algorithm fits the key and its curve. */
    if (SSL_version(ssl) >= TLS1_3_VERSION)
        return passed & CERT_PKEY_EE_SIGNATURE;
    return passed & CERT_PKEY_SIGN && passed & CERT_PKEY_EE_PARAM &&
           shares_a_cipher_for(ssl, identity->key);
}

/* The candidates cover `name`, or without one have the names of the fallback. Returns the first
 * that the client supports, or else the first, or NULL if there is none. */
static const tls_identity *best_for(SSL *ssl, const tls_settings *settings, const char *name) {
    const tls_identity *first = NULL;
    for (size_t i = 0; i < settings->identity_count; i++) {
        const tls_identity *identity = &settings->identities[i];
        if (name ? !covers(identity, name)
                 : !have_same_names(identity->certificate, settings->identities->certificate))
            continue;
        if (client_supports(ssl, identity))
            return identity;
        first = first ? first : identity;
    }
    return first;
}

/* OpenSSL could choose among key types itself, but by the client's order instead of ours. */
int pro__tls_choose_identity(SSL *ssl, void *arg) {
    const tls_settings *settings = arg;
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    const tls_identity *chosen = NULL;
    if (name && name[0] != '.') /* which would match any subdomain */
        chosen = best_for(ssl, settings, name);
    if (!chosen)
        chosen = best_for(ssl, settings, NULL);
    if (chosen == settings->identities)
        return 1;
    SSL_certs_clear(ssl); /* or the fallback would stay on offer, if its key type differs */
    return SSL_use_cert_and_key(ssl, chosen->certificate, chosen->key, chosen->chain, 1);
}
