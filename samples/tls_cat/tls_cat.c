/* Joins standard input and output to one TLS connection, as its client or its server. */
#include "../sample.h"

#include <proactor/tls.h>

#include <string.h>

#define SETUP_TIMEOUT (30 * PRO_SECOND)

static const char usage[] = "usage: tls-cat connect HOST:PORT [TRUST_FILE]\n"
                            "       tls-cat listen PORT CERTIFICATE_FILE KEY_FILE\n";

static pro_result accept_one(pro_loop *loop, const pro_address *address) {
    pro_result listener = pro_block_on(loop, pro_listen_on(address, NULL));
    if (listener.error)
        return listener;
    pro_result result = {.error = print_address(listener.handle)};
    if (!result.error)
        result = pro_block_on(loop, pro_accept(listener.handle));
    pro_handle_release(listener.handle);
    return result;
}

/* The end of standard input becomes a half-close, and the peer may go on answering. */
static pro_result copy_both_ways(pro_loop *loop, pro_handle *secure) {
    pro_handle *input = NULL, *output = NULL;
    pro_result result = {.error = pro_adopt(loop, 0, 0, &input)};
    if (!result.error)
        result.error = pro_adopt(loop, 1, 0, &output);
    if (!result.error) {
        pro_request both[] = {pro_forward(input, secure), pro_forward(secure, output)};
        result = pro_block_on(loop, pro_all(both, NULL, 2));
    }
    pro_handle_release(input);
    pro_handle_release(output);
    return result;
}

static bool run_session(pro_loop *loop, pro_tls_config *config, pro_handle *socket,
                        const char *host) {
    pro_handle *secure;
    pro_result result = {.error = pro_tls_wrap(config, socket, host, &secure)};
    if (!result.error)
        result = pro_block_on(loop, pro_timeout(pro_tls_handshake(secure), SETUP_TIMEOUT));
    pro_tls_info info = pro_tls_describe(secure);
    if (!result.error) {
        fprintf(stderr, "%s, %s\n", info.version, info.cipher);
        result = copy_both_ways(loop, secure);
        info = pro_tls_describe(secure);
    }
    if (result.error)
        fprintf(stderr, "%s%s%s\n", pro_result_message(result), info.failure ? ": " : "",
                info.failure ? info.failure : "");
    if (result.error && info.version)
        pro_socket_reset(socket); /* tells the peer that the stream is incomplete */
    pro_handle_release(secure);
    pro_loop_run(loop); /* lets the close finish */
    return !result.error;
}

/* `target` is NULL for the server. */
static bool run(pro_loop *loop, pro_tls_config *config, const char *target,
                const pro_address *address) {
    pro_result socket =
        target ? pro_block_on(loop, pro_timeout(pro_connect_host(target, NULL), SETUP_TIMEOUT))
               : accept_one(loop, address);
    if (socket.error) {
        fprintf(stderr, "cannot %s: %s\n", target ? "connect" : "accept",
                pro_result_message(socket));
        return false;
    }
    char host[256];
    const char *colon = target ? strrchr(target, ':') : NULL;
    if (colon)
        snprintf(host, sizeof host, "%.*s", (int)(colon - target), target);
    bool succeeded = run_session(loop, config, socket.handle, colon ? host : NULL);
    pro_handle_release(socket.handle);
    return succeeded;
}

int main(int argc, char **argv) {
    pro_address address;
    bool connects = (argc == 3 || argc == 4) && strcmp(argv[1], "connect") == 0;
    if (!connects &&
        (argc != 5 || strcmp(argv[1], "listen") != 0 || !parse_port(argv[2], &address))) {
        fputs(usage, stderr);
        return 2;
    }
    pro_tls_config *config;
    pro_loop *loop = NULL;
    pro_reason why;
    int error =
        connects
            ? pro_tls_client_config(&config, &(pro_tls_options){.trust_file = argv[3]}, &why)
            : pro_tls_server_config(&config,
                                    &(pro_tls_options){.identity = {.certificate_file = argv[3],
                                                                    .key_file = argv[4]}},
                                    &why);
    if (!error)
        error = pro_loop_create(&loop, NULL, &why);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    bool succeeded = !error && run(loop, config, connects ? argv[2] : NULL, &address);
    pro_loop_destroy(loop);
    pro_tls_config_release(config);
    return succeeded ? 0 : 1;
}
