/* Answers one message with its last byte changed. */
#include "../peers/peer.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void) {
    int listener = peer_listen();
    peer_announce(listener, "faulty", "echo");
    poll(&(struct pollfd){.fd = listener, .events = POLLIN}, 1, -1);
    int client = accept(listener, NULL, NULL);
    char message[64];
    if (recv(client, message, sizeof message, MSG_WAITALL) != sizeof message)
        return EXIT_FAILURE;
    message[sizeof message - 1] ^= 1;
    send(client, message, sizeof message, 0);
    return pause();
}
