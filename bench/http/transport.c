#include "transport.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static bool send_plain(int socket, const void *data, size_t size) {
    return TEMP_FAILURE_RETRY(send(socket, data, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static size_t receive_plain(int socket, void *data, size_t most) {
    ssize_t count = TEMP_FAILURE_RETRY(recv(socket, data, most, 0));
    if (count == 0)
        errno = ECONNRESET;
    return count > 0 ? (size_t)count : 0;
}

#ifdef HAVE_OPENSSL

#include "harness/workload.h"

#include <openssl/ssl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum {
    SOCKET_LIMIT = 2 * MAX_CONNECTIONS
};

static SSL *sessions[SOCKET_LIMIT];

static SSL *session_of(int socket) {
    return socket < SOCKET_LIMIT ? sessions[socket] : NULL;
}

static bool has_agreed_on(const SSL *session, const char *protocol) {
    const unsigned char *agreed;
    unsigned size;
    SSL_get0_alpn_selected(session, &agreed, &size);
    return size == strlen(protocol) && memcmp(agreed, protocol, size) == 0;
}

/* It checks no certificate: the server is a child of the harness, on loopback. */
bool transport_secure(int socket, const char *protocol) {
    static SSL_CTX *context;
    if (!context) {
        context = SSL_CTX_new(TLS_client_method());
        signal(SIGPIPE, SIG_IGN);
    }
    SSL *session = context && socket < SOCKET_LIMIT ? SSL_new(context) : NULL;
    errno = ENOMEM;
    if (!session)
        return false;
    sessions[socket] = session;
    char offer[32];
    int size = snprintf(offer, sizeof offer, "%c%s", (int)strlen(protocol), protocol);
    bool secured = SSL_set_alpn_protos(session, (unsigned char *)offer, (unsigned)size) == 0 &&
                   SSL_set_min_proto_version(session, TLS1_3_VERSION) &&
                   SSL_set_fd(session, socket) && SSL_connect(session) == 1 &&
                   has_agreed_on(session, protocol);
    errno = EPROTO;
    return secured;
}

bool transport_send(int socket, const void *data, size_t size) {
    if (!session_of(socket))
        return send_plain(socket, data, size);
    errno = EPROTO;
    return SSL_write_ex(session_of(socket), data, size, &(size_t){0});
}

size_t transport_receive(int socket, void *data, size_t most) {
    if (!session_of(socket))
        return receive_plain(socket, data, most);
    size_t count = 0;
    errno = EPROTO;
    return SSL_read_ex(session_of(socket), data, most, &count) ? count : 0;
}

#else

bool transport_secure(int socket, const char *protocol) {
    (void)socket, (void)protocol;
    errno = ENOTSUP;
    return false;
}

bool transport_send(int socket, const void *data, size_t size) {
    return send_plain(socket, data, size);
}

size_t transport_receive(int socket, void *data, size_t most) {
    return receive_plain(socket, data, most);
}

#endif
