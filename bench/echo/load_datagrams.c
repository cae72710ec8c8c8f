/* UDP: one socket keeps as many datagrams in flight as the settings have connections. Replies may
 * come in any order. They are few enough for the default socket buffers, so a loss is a failure. */
#include "load.h"

#include <errno.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

static int client;

static bool open_socket(entrant *owner, const int ports[2]) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)ports[0]),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    client = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return (client >= 0 && connect(client, (struct sockaddr *)&address, sizeof address) == 0) ||
           load_cannot_connect(owner);
}

/* Each datagram starts with the number of its place here. */
static char requests[MAX_DATAGRAMS][MAX_DATAGRAM_SIZE];
static bool awaited[MAX_DATAGRAMS];
static struct mmsghdr headers[MAX_DATAGRAMS];
static struct iovec pieces[MAX_DATAGRAMS];

static void aim(int index, char *data, size_t size) {
    pieces[index] = (struct iovec){data, size};
    headers[index].msg_hdr = (struct msghdr){.msg_iov = &pieces[index], .msg_iovlen = 1};
}

/* Both give the number of datagrams, or a negative errno. */
static int fill_places(int places, size_t size) {
    static size_t sequence;
    int count = 0;
    for (int place = 0; place < places; place++) {
        if (awaited[place])
            continue;
        awaited[place] = true;
        memcpy(requests[place], noise() + sequence++ % NOISE_PERIOD, size);
        requests[place][0] = (char)place;
        aim(count++, requests[place], size);
    }
    int sent = sendmmsg(client, headers, (unsigned)count, 0);
    return sent == count ? count : sent < 0 ? -errno : -ECOMM;
}

static int take_replies(int most, size_t size) {
    static char replies[MAX_DATAGRAMS][MAX_DATAGRAM_SIZE + 1];
    for (int i = 0; i < most; i++)
        aim(i, replies[i], sizeof replies[i]);
    int count = recvmmsg(client, headers, (unsigned)most, MSG_DONTWAIT, NULL);
    if (count < 0)
        return errno == EAGAIN ? 0 : -errno;
    for (int i = 0; i < count; i++) {
        unsigned place = (unsigned char)replies[i][0] % MAX_DATAGRAMS;
        if (!awaited[place] || headers[i].msg_len != size ||
            memcmp(replies[i], requests[place], size) != 0)
            return -EBADMSG;
        awaited[place] = false;
    }
    return count;
}

static bool run_datagrams(entrant *owner, echo_totals *totals) {
    const settings *options = owner->settings;
    size_t size = (size_t)options->message_size;
    load_clock clock = load_clock_start(options->round_ns);
    int64_t sent = 0;
    int64_t received = 0;
    int error = 0;
    while (!error && (received < sent || !load_clock_is_up(&clock))) {
        int in_flight = (int)(sent - received);
        bool sends = in_flight < options->connections && !load_clock_is_up(&clock);
        int count = sends ? fill_places(options->connections, size) : take_replies(in_flight, size);
        if (count > 0)
            *(sends ? &sent : &received) += count;
        error = count < 0 ? count : load_clock_spin(&clock, count, options);
    }
    return load_finish(owner, &clock, received, error, totals);
}

const load_kind datagram_load = {.open = open_socket, .run = run_datagrams};
