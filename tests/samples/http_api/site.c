/* https-push-site PEM PAGE: the sample's WebSocket and events over TLS, which a browser needs for
 * HTTP/2. It serves the text PAGE at /, and prints what is posted to /report. */
#include "routes.h"

#include <proactor/proactor.h>
#include <proactor/tls.h>

#include <stdio.h>
#include <string.h>

static void give_page(pro_http_exchange *exchange, void *page) {
    pro_http_reply(exchange, 200, "text/html; charset=utf-8", page, strlen(page));
}

static int print_report(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    pro_result body = pro_await(pro_http_read_body(exchange, 4096));
    if (!body.error)
        printf("report: %s\n", (const char *)body.pointer);
    return body.error;
}

static void log_stream(pro_http_exchange *exchange, void *arg) {
    (void)arg;
    printf("%s /events %s\n", pro_http_method(exchange), pro_http_version(exchange));
    pro_http_next(exchange);
}

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *server) {
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    return pro_block_on(loop, pro_http_serve(listener, server));
}

int main(int argc, char **argv) {
    if (argc != 3 || setvbuf(stdout, NULL, _IOLBF, 0))
        return 2;
    pro_tls_options secure = {.identity = {.certificate_file = argv[1], .key_file = argv[1]},
                              .protocols = pro_http_protocols()};
    pro_http_options options = {0};
    pro_http_server *server = NULL;
    pro_reason why;
    int error = pro_tls_server_config(&options.tls, &secure, &why);
    if (!error)
        error = pro_http_server_create(&server, &options, &why);
    if (!error) {
        pro_http_route(server, "GET /", give_page, argv[2]);
        pro_http_route_fiber(server, "POST /report", print_report, NULL);
        pro_http_wrap(server, "/events", log_stream, NULL);
        add_websocket_route(server);
        add_event_routes(server);
        pro_run_server_options running = {.stop_signals = PRO_SIGTERM};
        error = pro_run_server("0", serve, server, &running, &why);
    }
    if (error)
        fprintf(stderr, "%s\n", why.text);
    pro_http_server_release(server);
    pro_tls_config_release(options.tls);
    return error != 0;
}
