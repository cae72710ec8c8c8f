#include "os/posix/posix.h"

bool pro__posix_is_listening(int socket) {
    int listening = 0;
    getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &listening, &(socklen_t){sizeof listening});
    return listening;
}
