/* An echo server for one client at a time, with the fault that the variable FAULT names: "damage",
 * "surplus", "hang-up", "slow", which sleeps, "costly", which computes, or "uneven", which is
 * costly in the first copy to start in its folder. Whatever that is, it does no job and has markup
 * for a name. It answers an HTTP request with the benchmark's small file. */
#include "http/load.h"
#include "peers/peer.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static bool has_fault(const char *name) {
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static void compute_for_a_millisecond(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 1000; clock() <= end;)
        continue;
}

static ssize_t write_http_reply(char *message) {
    char *next = stpcpy(message, "HTTP/1.1 200 OK\r\nContent-Length: 1024\r\n\r\n");
    for (size_t i = 0; i < 1024; i++)
        *next++ = (char)file_byte_at(i);
    return next - message;
}

static bool answer(int client, bool costly) {
    char message[4096] = "";
    struct sockaddr_storage sender;
    socklen_t sender_size = sizeof sender;
    poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, -1);
    ssize_t size =
        recvfrom(client, message, sizeof message - 1, 0, (struct sockaddr *)&sender, &sender_size);
    if (size <= 0 || has_fault("hang-up"))
        return false;
    if (strncmp(message, "GET /", 5) == 0)
        size = write_http_reply(message);
    if (costly)
        compute_for_a_millisecond();
    if (has_fault("damage"))
        message[size - 1] ^= 1;
    if (has_fault("slow"))
        usleep(1000);
    size += has_fault("surplus");
    return sendto(client, message, (size_t)size, 0, (struct sockaddr *)&sender, sender_size) > 0;
}

int main(void) {
    bool datagrams = peer_uses_datagrams();
    bool costly = has_fault("costly") ||
                  (has_fault("uneven") && open("started", O_CREAT | O_EXCL, 0600) >= 0);
    int listener = datagrams ? peer_bind_datagrams() : peer_listen();
    peer_announce(listener, "<script>", "a|b & \"c\"");
    for (;;) {
        poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1);
        int client = datagrams ? listener : accept(listener, NULL, NULL);
        while (answer(client, costly))
            continue;
        close(client);
    }
}
