/* http-api PORT: a small service on one loop, over HTTP/1.1 and HTTP/2.
 *
 *   GET /plaintext    answers at once
 *   POST /echo        streams a body of any size back, from a fiber
 *   /notes            a JSON resource, whose handlers answer from callbacks (notes.c)
 *   GET /ws           a WebSocket echo (websocket.c)
 *   /events           an event stream, and a way to publish to it (events.c)
 */
#include "routes.h"

#include <proactor/proactor.h>

#include <stdio.h>

static void plaintext(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    pro_http_reply(exchange, 200, "text/plain", "Hello, World!", 13);
}

/* It reads no more until the last piece is written, so a client that reads slowly sends slowly. */
static int echo(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    char piece[32 * 1024];
    pro_http_begin(exchange, 200, "application/octet-stream", PRO_HTTP_UNKNOWN_SIZE);
    for (;;) {
        pro_result result = pro_await(pro_http_read(exchange, piece, sizeof piece));
        if (result.error == PRO_EOF)
            return 0;
        if (!result.error)
            result = pro_await(pro_http_write(exchange, piece, (size_t)result.bytes));
        if (result.error)
            return result.error;
    }
}

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *server) {
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    return pro_block_on(loop, pro_http_serve(listener, server));
}

static int run(const char *port, pro_reason *why) {
    pro_http_server *server;
    int error = pro_http_server_create(&server, NULL, why);
    if (error)
        return error;
    pro_http_route(server, "GET /plaintext", plaintext, NULL);
    pro_http_route_fiber(server, "POST /echo", echo, NULL);
    add_note_routes(server);
    add_websocket_route(server);
    add_event_routes(server);

    pro_run_server_options options = {.stop_signals = PRO_SIGINT | PRO_SIGTERM};
    error = pro_http_server_check(server, why);
    if (!error)
        error = pro_run_server(port, serve, server, &options, why);
    pro_http_server_release(server);
    free_notes();
    return error;
}

int main(int argc, char **argv) {
    pro_reason why;
    int error = run(argc == 2 ? argv[1] : NULL, &why);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    if (error == PRO_EADDRESS)
        fprintf(stderr, "usage: http-api PORT\n");
    return error == PRO_EADDRESS ? 2 : error != 0;
}
