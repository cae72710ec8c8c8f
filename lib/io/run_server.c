/* The start-up and shutdown of a program that listens on one address. */
#include <proactor/serve.h>
#include <proactor/signal.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct server {
    pro_address address;
    char name[PRO_ADDRESS_TEXT_SIZE]; /* for messages: "port 80", or the whole address */
    pro_handle *listener;
    pro_op signal_wait;
    pro_result signal_result;
    bool stopping; /* a signal has arrived, or waiting for one has failed */
} server;

static int parse_port(server *self, const char *text, pro_reason *why) {
    unsigned long port = strtoul(text, NULL, 10);
    /* strtoul alone would also accept spaces and a sign. */
    if (!*text || text[strspn(text, "0123456789")] || port > UINT16_MAX) {
        snprintf(why->text, sizeof why->text,
                 "'%.200s' is not a port (expected 0 to 65535; 0 picks a free one)", text);
        return PRO_EADDRESS;
    }
    snprintf(self->name, sizeof self->name, "port %lu", port);
    int error = pro_address_parse(&self->address, "127.0.0.1:0");
    pro_address_set_port(&self->address, (uint16_t)port);
    return error;
}

static int parse_address(server *self, const char *text, pro_reason *why) {
    if (!text) {
        snprintf(why->text, sizeof why->text, "expected one port or address");
        return PRO_EADDRESS;
    }
    if (!strchr(text, ':'))
        return parse_port(self, text, why);
    int error = pro_address_parse(&self->address, text);
    if (error) {
        snprintf(why->text, sizeof why->text, "'%.200s': %s", text, pro_strerror(error));
        return PRO_EADDRESS;
    }
    pro_address_format(&self->address, self->name);
    return 0;
}

static int explain(const server *self, const char *step, pro_result result, pro_reason *why) {
    snprintf(why->text, sizeof why->text, "cannot %s on %s: %s", step, self->name,
             pro_result_message(result));
    return result.error;
}

static void on_signal(pro_op *op, pro_result result, void *arg) {
    (void)op;
    server *self = arg;
    self->signal_result = result;
    self->stopping = true;
    pro_handle_close(self->listener);
}

static pro_result call_function(server *self, pro_run_server_fn *function, void *arg) {
    pro_address bound;
    int error = pro_socket_local_address(self->listener, &bound);
    if (error)
        return pro_result_of_error(error);
    char text[PRO_ADDRESS_TEXT_SIZE];
    pro_result result = function(pro_handle_loop(self->listener), self->listener,
                                 pro_address_format(&bound, text), arg);
    pro_result_release(&result);
    bool stopped = self->stopping && (result.error == PRO_ECANCELED || result.error == PRO_ECLOSED);
    return stopped ? (pro_result){0} : result;
}

static int listen_and_run(server *self, pro_loop *loop, pro_run_server_fn *function, void *arg,
                          const pro_run_server_options *options, pro_reason *why) {
    /* This comes first, so that a failure to subscribe is known by the time the listener exists. */
    if (options->stop_signals)
        pro_submit(loop, &self->signal_wait, pro_background(pro_signal(options->stop_signals)),
                   on_signal, self);
    pro_result result = pro_block_on(loop, pro_listen_on(&self->address, &options->socket));
    if (result.error)
        return explain(self, "listen", result, why);

    self->listener = result.handle;
    result = self->stopping ? (pro_result){0} : call_function(self, function, arg);
    pro_handle_release(self->listener);
    self->listener = NULL;
    if (result.error)
        return explain(self, "serve", result, why);
    if (self->signal_result.error)
        snprintf(why->text, sizeof why->text, "cannot wait for signals: %s",
                 pro_result_message(self->signal_result));
    return self->signal_result.error;
}

int pro_run_server(const char *address, pro_run_server_fn *function, void *arg,
                   const pro_run_server_options *options, pro_reason *why) {
    static const pro_run_server_options defaults;
    pro_reason unused;
    options = options ? options : &defaults;
    why = why ? why : &unused;
    why->text[0] = '\0';
    if (!function) {
        snprintf(why->text, sizeof why->text, "the server's function is NULL");
        return PRO_EINVAL;
    }
    server self = {0};
    pro_loop *loop;
    int error = parse_address(&self, address, why);
    if (!error)
        error = pro_loop_create(&loop, options->loop, why);
    if (error)
        return error;
    error = listen_and_run(&self, loop, function, arg, options, why);
    int destroy_error = pro_loop_destroy(loop);
    if (!error && destroy_error)
        error = explain(&self, "stop serving", pro_result_of_error(destroy_error), why);
    return error;
}
