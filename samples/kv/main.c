/* A key-value server for Redis clients, with a fiber for each. A fiber answers all the commands
 * that have arrived without waiting in between, and its writer sends the replies together. */
#include "commands.h"

#include <proactor/proactor.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    CLIENTS_MAX = 1000,
    STORE_MEBIBYTES = 256
};

/* This is too large for a fiber's stack. Pages of the reply buffer use no memory until they are
 * written. */
struct client {
    pro_reader *reader;
    pro_writer *writer;
    struct command command;
    struct reply reply;
};

static int send_reply(struct client *client) {
    const struct reply *reply = &client->reply;
    int error = pro_writer_try_write(client->writer, reply->bytes, reply->size);
    if (error == PRO_EFULL)
        error = pro_await(pro_writer_write(client->writer, reply->bytes, reply->size)).error;
    return error;
}

/* Returns the error that ended the connection, or 0 after replying to a malformed command. */
static int answer_commands(struct client *client, struct store *store) {
    struct command *command = &client->command;
    int error = 0;
    while (!error) {
        struct text input = {pro_reader_peek(client->reader), pro_reader_depth(client->reader)};
        switch (resp_parse(input, command)) {
        case PARSED:
            pro_reader_consume(client->reader, command->input_size);
            if (command->count) {
                execute(store, command, &client->reply);
                error = send_reply(client);
            }
            break;
        case INCOMPLETE:
            error = pro_await(pro_reader_fill(client->reader, command->input_size)).error;
            break;
        case MALFORMED:
            reply_error(&client->reply, command->error_message);
            return send_reply(client);
        }
    }
    return error;
}

/* Closing with unread input would reset the connection, and the client could lose replies. So
 * half-close, and discard input for a while. */
static void close_gracefully(struct client *client, pro_handle *socket) {
    int error = pro_await(pro_writer_flush(client->writer)).error;
    if (!error)
        error = pro_await(pro_shutdown(socket)).error;
    pro_time deadline = pro_now() + 5 * PRO_SECOND;
    while (!error)
        error = pro_await(pro_deadline(pro_skip_line(client->reader), deadline)).error;
}

static int serve_client(pro_handle *socket, void *store) {
    struct client *client = malloc(sizeof *client);
    if (!client)
        return PRO_ENOMEM;
    client->writer = NULL;
    int error = pro_reader_create(socket, &client->reader);
    if (!error)
        error = pro_writer_create(socket, 0, &client->writer);
    if (!error)
        error = answer_commands(client, store);
    if (!error || error == PRO_EOF)
        close_gracefully(client, socket);
    pro_writer_destroy(client->writer);
    pro_reader_destroy(client->reader);
    free(client);
    return error;
}

static void report(const char *fiber, int error, void *store) {
    (void)fiber, (void)store;
    if (error != PRO_ECONNRESET && error != PRO_EPIPE)
        fprintf(stderr, "lost a client: %s\n", pro_strerror(error));
}

static pro_result serve(pro_loop *loop, pro_handle *listener, const char *address, void *store) {
    printf("listening on %s (%s)\n", address, pro_loop_describe(loop).backend);
    fflush(stdout);
    pro_serve_options options = {.connection_limit = CLIENTS_MAX, .on_error = report};
    return pro_block_on(loop, pro_serve(listener, serve_client, store, &options));
}

int main(int argc, char **argv) {
    struct store store = {.limit = (size_t)STORE_MEBIBYTES << 20};
    pro_run_server_options options = {.socket.no_delay = true};
    pro_reason why;
    int error = pro_run_server(argc == 2 ? argv[1] : NULL, serve, &store, &options, &why);
    store_clear(&store);
    if (error)
        fprintf(stderr, "%s\n", why.text);
    if (error == PRO_EADDRESS)
        fputs("usage: kv PORT\n", stderr);
    return error == PRO_EADDRESS ? 2 : error != 0;
}
