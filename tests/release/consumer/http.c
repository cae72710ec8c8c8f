/* Asks its own server for a WebSocket. Prints the reply's status and the protocols of the build. */
#include <proactor/http_websocket.h>
#include <proactor/proactor.h>

#include <stdio.h>

static const char request[] = "GET / HTTP/1.1\r\nHost: test\r\n"
                              "Connection: upgrade\r\nUpgrade: websocket\r\n"
                              "Sec-WebSocket-Version: 13\r\n"
                              "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n";

static void hang_up(pro_websocket *socket, void *arg) {
    (void)arg;
    pro_websocket_release(socket);
}

static void upgrade(pro_http_exchange *exchange, void *arg) {
    pro_websocket_accept(exchange, NULL, hang_up, arg);
}

int main(void) {
    pro_loop *loop;
    pro_http_server *server;
    pro_handle *client, *served;
    if (pro_loop_create(&loop, NULL, NULL) || pro_http_server_create(&server, NULL, NULL) ||
        pro_http_route(server, "GET /", upgrade, NULL) || pro_socket_pair(loop, &client, &served) ||
        pro_http_attach(server, served))
        return 1;
    char status[sizeof "HTTP/1.1 101"] = "";
    int error = pro_block_on(loop, pro_write(client, request, sizeof request - 1)).error;
    if (!error)
        error = pro_block_on(loop, pro_read_exactly(client, status, sizeof status - 1)).error;
    printf("%s %s\n", error ? pro_strerror(error) : status, pro_http_protocols());
    pro_handle_release(client);
    pro_loop_destroy(loop);
    pro_http_server_release(server);
    return error != 0;
}
