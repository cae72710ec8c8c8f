/* The batches for an echo server. Replies are read from the last connection to the first, so the
 * client sleeps until the server has answered them all. */
#include "lockstep.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static size_t sequence; /* gives each connection in each batch its own window on the noise */
static size_t sent[MAX_CONNECTIONS];

static const char *message_for(int connection) {
    return noise() + (sequence + (size_t)connection) % NOISE_PERIOD;
}

/* It does not block, since the server may be waiting for the client to read. */
static int send_more(const batch_client *client, int connection, size_t size) {
    ssize_t count = send(client->sockets[connection], message_for(connection) + sent[connection],
                         size - sent[connection], MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0)
        return errno == EAGAIN ? 0 : -errno;
    sent[connection] += (size_t)count;
    return 0;
}

/* Sends what is left, until there is something to read. */
static int finish_sending(const batch_client *client, int connection, size_t size) {
    struct pollfd watch = {.fd = client->sockets[connection], .events = POLLIN | POLLOUT};
    int error = 0;
    while (!error && sent[connection] < size && !(watch.revents & POLLIN))
        error =
            poll(&watch, 1, PATIENCE_S * 1000) ? send_more(client, connection, size) : -ETIMEDOUT;
    return error;
}

static int check_reply(const batch_client *client, int connection, size_t size) {
    static char reply[STREAM_WINDOW + 1];
    for (size_t received = 0; received < size;) {
        int error = finish_sending(client, connection, size);
        if (error)
            return error;
        /* One byte more than is due shows a reply that is too long. */
        size_t due = size - received;
        ssize_t count = TEMP_FAILURE_RETRY(recv(client->sockets[connection], reply, due + 1, 0));
        if (count <= 0)
            return count == 0 ? -ECONNRESET : errno == EAGAIN ? -ETIMEDOUT : -errno;
        if ((size_t)count > due ||
            memcmp(reply, message_for(connection) + received, (size_t)count) != 0)
            return -EBADMSG;
        received += (size_t)count;
    }
    return 0;
}

static int exchange(const batch_client *client, int depth) {
    int count = client->settings->connections;
    size_t size = (size_t)depth * (size_t)client->settings->message_size;
    int error = 0;
    sequence++;
    for (int i = 0; !error && i < count; i++) {
        sent[i] = 0;
        error = send_more(client, i, size);
    }
    for (int i = count - 1; !error && i >= 0; i--)
        error = check_reply(client, i, size);
    return error ? error : count * depth;
}

static int run_ping_pong(const batch_client *client) {
    return exchange(client, 1);
}

static int run_stream(const batch_client *client) {
    return exchange(client, stream_depth(client->settings));
}

static int run_churn(const batch_client *client) {
    int count = client->settings->connections;
    for (int i = 0; i < count; i++)
        if ((client->sockets[i] = echo_connect(client->port)) < 0)
            return -errno;
    int result = exchange(client, 1);
    for (int i = 0; i < count; i++)
        close(client->sockets[i]);
    return result;
}

const batch_kind ping_pong_batch = {.run = run_ping_pong};
const batch_kind stream_batch = {.run = run_stream};
const batch_kind churn_batch = {.run = run_churn, .connects = true};
