/* Makes the epoll peer answer whatever arrives with one HTTP reply. It parses nothing and keeps no
 * timer, so it shows what the system calls alone cost. The linker sends its calls of send here. */
#include <sys/socket.h>

ssize_t real_send(int socket, const void *data, size_t size, int flags) __asm__("__real_send");
ssize_t send_reply(int socket, const void *data, size_t size, int flags) __asm__("__wrap_send");

/* Its clients have one request under way, so the reply always fits in the socket. */
ssize_t send_reply(int socket, const void *data, size_t size, int flags) {
    static const char reply[] = "HTTP/1.1 200 OK\r\nContent-Length: 13\r\n\r\nHello, World!";
    (void)data;
    return real_send(socket, reply, sizeof reply - 1, flags) < 0 ? -1 : (ssize_t)size;
}
