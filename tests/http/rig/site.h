/* A server for a test, with these routes:
 *
 *   GET /hello    "hello"
 *   POST /echo    streams the body back, from a fiber
 *   /hold...      leaves the exchange to the test, which must end it
 */
#ifndef TESTS_HTTP_SITE_H
#define TESTS_HTTP_SITE_H

#include "client.h"
#include "clock.h"

#include <proactor/http.h>

enum {
    HELD_LIMIT = 256
};

typedef struct site {
    pro_loop *loop;
    pro_http_server *server;
    pro_handle *listener;
    probe *serving; /* from the first connection on */
    pro_http_exchange *held[HELD_LIMIT];
    size_t held_count, given_count;
    uint64_t echoed;   /* the bytes that /echo has read */
    int echo_error;    /* how it last ended */
    unsigned finished; /* exchanges that are over */
    text_buffer log;   /* "METHOD TARGET STATUS BYTES\n" for each of those */
} site;

/* It sets `on_end` and `arg` of the options. Routes can be added until it is served. */
site *site_with(pro_loop *loop, pro_http_options options);
site *plain_site(pro_loop *loop);

pro_handle *connect_to_site(site *self);
client *visit(site *self, http_version version);
client *visit_raw(site *self);

/* Attaches a connection whose kernel buffers hold far less than STALL_SIZE. */
client *visit_narrowly(site *self, http_version version);

/* Waits for the next exchange of /hold. */
pro_http_exchange *next_held(site *self);

void await_finished(site *self, unsigned count);

/* Checks that a new client is served. */
void expect_hello(site *self, http_version version);

/* A handler that replies with the string `arg`. */
void reply_with_arg(pro_http_exchange *exchange, void *arg);

/* A hook that adds one to the unsigned at `counter`. */
void count_hook(pro_http_exchange *exchange, void *counter);

/* What the server holds: from the allocator, and in the loop's buffers. */
uint64_t bytes_held(pro_loop *loop);

/* The usual start of a test: one request, which the test is to answer. */
typedef struct scene {
    site *site;
    client *client;
    call *call;
    pro_http_exchange *exchange;
} scene;

scene hold_call(site *server, call *request);
scene hold_request(pro_loop *loop, http_version version, const char *line, const char *headers);

/* The same for a POST, whose body the test is to send. */
scene hold_upload(site *server, http_version version, const char *headers);

#endif
