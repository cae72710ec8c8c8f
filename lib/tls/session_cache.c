/* The cache shares no SSL_SESSION with a connection, because OpenSSL changes the one that a
 * connection uses: it marks it as not resumable if the connection ends without a shutdown. */
#include "session_cache.h"
#include "peer_chain.h"

#include <proactor/socket.h>

#include <stdio.h>
#include <string.h>

enum {
    SESSIONS_PER_SERVER = 16 /* so that one server's tickets do not push out all the others */
};

typedef struct cached_session {
    char *key;
    SSL_SESSION *session;
} cached_session;

struct session_cache {
    CRYPTO_RWLOCK *lock;
    size_t capacity;
    size_t count;
    cached_session entries[]; /* the oldest first */
};

static void remove_entry(session_cache *cache, size_t index) {
    cached_session *entry = &cache->entries[index];
    OPENSSL_free(entry->key);
    SSL_SESSION_free(entry->session);
    memmove(entry, entry + 1, (--cache->count - index) * sizeof *entry);
}

static void insert(session_cache *cache, cached_session entry) {
    tls_lock(cache->lock);
    size_t same_server = 0;
    for (size_t i = cache->count; i--;)
        if (strcmp(cache->entries[i].key, entry.key) == 0 && ++same_server == SESSIONS_PER_SERVER)
            remove_entry(cache, i);
    if (cache->count == cache->capacity)
        remove_entry(cache, 0);
    cache->entries[cache->count++] = entry;
    CRYPTO_THREAD_unlock(cache->lock);
}

/* A copy of the newest session for `key`. A TLS 1.3 ticket is used once (RFC 8446, appendix C.4).
 */
static SSL_SESSION *take(session_cache *cache, const char *key) {
    SSL_SESSION *found = NULL;
    tls_lock(cache->lock);
    for (size_t i = cache->count; !found && i--;) {
        if (strcmp(cache->entries[i].key, key) != 0)
            continue;
        found = SSL_SESSION_dup(cache->entries[i].session);
        if (found && SSL_SESSION_get_protocol_version(found) >= TLS1_3_VERSION)
            remove_entry(cache, i);
    }
    CRYPTO_THREAD_unlock(cache->lock);
    return found;
}

/* Returns 0, which tells OpenSSL that no reference to `issued` was kept. */
static int on_new_session(SSL *ssl, SSL_SESSION *issued) {
    const session *connection = session_of_transport(BIO_get_data(SSL_get_rbio(ssl)));
    bool verifies = connection->settings->verifies;
    if (!connection->cache_key || (verifies && SSL_get_verify_result(ssl) != X509_V_OK))
        return 0;
    cached_session entry = {OPENSSL_strdup(connection->cache_key), SSL_SESSION_dup(issued)};
    if (entry.key && entry.session && (!verifies || pro__tls_record_chain(ssl, entry.session)) &&
        pro__tls_record_issue(entry.session)) {
        insert(connection->settings->sessions, entry);
    } else {
        OPENSSL_free(entry.key);
        SSL_SESSION_free(entry.session);
    }
    return 0;
}

/* A server need not say how long its tickets last. */
static bool is_fresh(SSL_SESSION *cached) {
    unsigned long hint = SSL_SESSION_get_ticket_lifetime_hint(cached);
    return pro__tls_ticket_is_fresh(cached, hint ? (int64_t)hint : SSL_SESSION_get_timeout(cached));
}

int pro__tls_cache_attach(session *connection, const char *host) {
    pro_address peer;
    bool has_port = pro_socket_peer_address(connection->transport.handle, &peer) == 0;
    size_t size = strlen(host) + sizeof " 65535";
    connection->cache_key = OPENSSL_malloc(size);
    if (!connection->cache_key)
        return PRO_ENOMEM;
    snprintf(connection->cache_key, size, "%s %u", host,
             has_port ? (unsigned)pro_address_port(&peer) : 0);

    /* Resuming checks no certificate, so a full handshake must decide once one has expired. */
    const tls_settings *settings = connection->settings;
    SSL_SESSION *earlier = take(settings->sessions, connection->cache_key);
    if (earlier && is_fresh(earlier) &&
        (!settings->verifies || pro__tls_chain_is_valid_now(earlier)))
        SSL_set_session(connection->ssl, earlier);
    SSL_SESSION_free(earlier);
    return 0;
}

int pro__tls_cache_create(tls_settings *settings, size_t capacity) {
    session_cache *cache = OPENSSL_zalloc(sizeof *cache + capacity * sizeof(cached_session));
    settings->sessions = cache;
    if (!cache || !(cache->lock = CRYPTO_THREAD_lock_new()))
        return PRO_ENOMEM;
    cache->capacity = capacity;
    SSL_CTX_set_session_cache_mode(settings->context,
                                   SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
    SSL_CTX_sess_set_new_cb(settings->context, on_new_session);
    return 0;
}

void pro__tls_cache_free(session_cache *cache) {
    if (!cache)
        return;
    while (cache->count)
        remove_entry(cache, cache->count - 1);
    CRYPTO_THREAD_lock_free(cache->lock);
    OPENSSL_free(cache);
}
