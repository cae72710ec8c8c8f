/* UDP echo with no library: a batch in with one blocking call, and out with another. */
#include "peer.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>

enum {
    BATCH = 32,
    DATAGRAM_SIZE = 2048
};

int main(void) {
    static char data[BATCH][DATAGRAM_SIZE];
    struct sockaddr_in senders[BATCH];
    struct iovec pieces[BATCH];
    struct mmsghdr headers[BATCH];
    int socket = peer_bind_datagrams();
    fcntl(socket, F_SETFL, 0);
    peer_announce(socket, "recvmmsg", "and sendmmsg");
    for (int count = BATCH;;) {
        for (int i = 0; i < count; i++) {
            pieces[i] = (struct iovec){data[i], DATAGRAM_SIZE};
            headers[i].msg_hdr = (struct msghdr){.msg_name = &senders[i],
                                                 .msg_namelen = sizeof senders[i],
                                                 .msg_iov = &pieces[i],
                                                 .msg_iovlen = 1};
        }
        count = recvmmsg(socket, headers, BATCH, MSG_WAITFORONE, NULL);
        peer_check(count < 0 ? -errno : 0, "recvmmsg");
        for (int i = 0; i < count; i++)
            pieces[i].iov_len = headers[i].msg_len;
        peer_check(sendmmsg(socket, headers, (unsigned)count, 0) < 0 ? -errno : 0, "sendmmsg");
    }
}
