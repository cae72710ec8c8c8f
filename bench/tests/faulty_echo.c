/* An echo server for one client at a time, with the fault that the variable FAULT names: "damage",
 * "surplus", "hang-up" or "slow". Whatever that is, it does no job and has markup for a name. */
#include "peers/peer.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool has_fault(const char *name) {
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

static bool answer(int client) {
    char message[4096] = "";
    struct sockaddr_storage sender;
    socklen_t sender_size = sizeof sender;
    poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, -1);
    ssize_t size =
        recvfrom(client, message, sizeof message - 1, 0, (struct sockaddr *)&sender, &sender_size);
    if (size <= 0 || has_fault("hang-up"))
        return false;
    if (has_fault("damage"))
        message[size - 1] ^= 1;
    if (has_fault("slow"))
        usleep(1000);
    size += has_fault("surplus");
    return sendto(client, message, (size_t)size, 0, (struct sockaddr *)&sender, sender_size) > 0;
}

int main(void) {
    bool datagrams = peer_uses_datagrams();
    int server = datagrams ? peer_bind_datagrams() : peer_listen();
    peer_announce(server, "<script>", "a|b & \"c\"");
    for (;;) {
        poll(&(struct pollfd){.fd = server, .events = POLLIN}, 1, -1);
        int client = datagrams ? server : accept(server, NULL, NULL);
        while (answer(client))
            continue;
        close(client);
    }
}
