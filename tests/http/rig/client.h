/* A client that speaks either protocol, on the server's own loop. It writes HTTP/2's frames itself,
 * so that a test can withhold a window or break a rule, and it checks the server's flow control. */
#ifndef TESTS_HTTP_CLIENT_H
#define TESTS_HTTP_CLIENT_H

#include "support/common.h"

typedef enum http_version {
    HTTP1,
    HTTP2
} http_version;

/* Defines a test for each protocol, whose body has a `loop` and a `version`. */
#define HTTP_TEST(suite, name)                                                                     \
    static void suite##_##name##_on(pro_loop *loop, http_version version);                         \
    TEST(suite, name##_http1) {                                                                    \
        suite##_##name##_on(loop, HTTP1);                                                          \
    }                                                                                              \
    TEST(suite, name##_http2) {                                                                    \
        need_http2();                                                                              \
        suite##_##name##_on(loop, HTTP2);                                                          \
    }                                                                                              \
    static void suite##_##name##_on(pro_loop *loop, http_version version)

void need_http2(void);

/* Bytes with a NUL behind them, which are freed when the test ends. */
typedef struct text_buffer {
    char *data;
    size_t size;
    size_t capacity;
} text_buffer;

void text_init(text_buffer *self);
void text_add(text_buffer *self, const void *data, size_t size);
__attribute__((format(PRINTF_FORMAT, 2, 3))) void text_print(text_buffer *self, const char *format,
                                                             ...);

/* `before`, `count` copies of `filler`, and `after`. */
const char *padded(const char *before, char filler, size_t count, const char *after);

typedef struct client client;

/* A request, and what has come of its reply. */
typedef struct call {
    client *client;
    struct call *next;
    int status;
    unsigned continues;  /* "100 Continue" replies */
    text_buffer headers; /* "name: value\n" for each, with the name in lower case */
    text_buffer body;
    bool is_complete;
    bool is_reset; /* by RST_STREAM, with this code */
    uint32_t reset_code;

    bool is_head;
    bool is_chunked;
    uint32_t id;
    int64_t send_window, receive_window;
    const char *unsent;
    size_t unsent_size;
    bool ends_body;
} call;

typedef struct client_protocol {
    void (*open)(client *self);
    void (*send_head)(call *request, const char *line, const char *headers, bool has_body);
    void (*send_body)(call *request); /* as much of `unsent` as it may */
    void (*receive)(client *self, const char *data, size_t size); /* with NULL at the end */
    void (*abandon)(call *request);
} client_protocol;

const client_protocol *http1_client(void);
const client_protocol *http2_client(void);

enum {
    CLIENT_BUFFER_SIZE = 16384
};

struct client {
    pro_loop *loop;
    pro_handle *socket;
    const client_protocol *protocol; /* NULL if the test writes the bytes itself */
    void *state;
    call *first, *last;
    text_buffer received; /* if it has no protocol */
    int error;            /* that ended its input */
    bool is_deaf;

    /* HTTP/2 */
    bool withholds_window;
    unsigned goaways;
    uint32_t goaway_code, goaway_id;
    unsigned pongs;
    uint32_t settings[7]; /* the server's, by their numbers */

    text_buffer output;
    size_t output_sent;
    pro_op reading, writing;
    char read_buffer[CLIENT_BUFFER_SIZE], write_buffer[CLIENT_BUFFER_SIZE];
};

client *client_on(pro_handle *socket, http_version version);
client *raw_client_on(pro_handle *socket);

/* `line` is a method and a target. `headers` is NULL, or lines that each end in CRLF. */
call *send_call(client *self, const char *line, const char *headers);

/* The same for a request with a body, which is chunked unless `headers` has its length. */
call *open_call(client *self, const char *line, const char *headers);

/* `data` must stay valid. Send more only once the earlier data has left. */
void send_body(call *request, const void *data, size_t size, bool is_last);

/* Waits until the reply is complete or cut off. */
call *await_call(call *request);

/* send_call and await_call. */
call *fetch(client *self, const char *line, const char *headers);

/* A request with a whole body of a stated length, and await_call. */
call *post(client *self, const char *line, const void *data, size_t size);

/* Gives up on a reply, as its protocol does: by resetting the connection or the stream. */
void abandon(call *request);

void send_bytes(client *self, const void *data, size_t size);
void send_string(client *self, const char *string);
void await_sent(client *self);
void await_close(client *self);

/* A read that is in flight still takes one buffer. */
void stop_reading(client *self);
void resume_reading(client *self);

/* For the protocols. */
void call_add_header(call *request, const char *name, size_t name_size, const char *value,
                     size_t value_size);

#define CHECK_REPLY(request, status, body)                                                         \
    check_reply(__FILE__, __LINE__, (request), (status), (body))
/* Awaits a complete reply. With a NULL `body`, any will do. */
void check_reply(const char *file, int line, call *request, int status, const char *body);

/* Awaits a 200 with these bytes. */
void expect_body(call *request, const char *expected, size_t size);

#define CHECK_CUT_OFF(request) CHECK(!await_call(request)->is_complete)

#endif
