#include "client.h"

#include <llhttp.h>

typedef struct http1_state {
    llhttp_t parser;
    client *owner;
    call *answered; /* the last whose reply is complete */
    text_buffer name, value;
} http1_state;

static http1_state *state_of(const llhttp_t *parser) {
    return parser->data;
}

static call *current_call(const llhttp_t *parser) {
    const http1_state *state = state_of(parser);
    call *request = state->answered ? state->answered->next : state->owner->first;
    CHECK(request);
    return request;
}

static int on_name(llhttp_t *parser, const char *data, size_t size) {
    text_add(&state_of(parser)->name, data, size);
    return 0;
}

static int on_value(llhttp_t *parser, const char *data, size_t size) {
    text_add(&state_of(parser)->value, data, size);
    return 0;
}

static int on_header(llhttp_t *parser) {
    http1_state *state = state_of(parser);
    call_add_header(current_call(parser), state->name.data, state->name.size, state->value.data,
                    state->value.size);
    state->name.size = state->value.size = 0;
    return 0;
}

static int on_head(llhttp_t *parser) {
    call *request = current_call(parser);
    if (parser->status_code == 100)
        request->continues++;
    else
        request->status = parser->status_code;
    /* 1 says that no body follows. */
    return request->is_head || parser->status_code == 100 || parser->status_code == 204 ||
           parser->status_code == 304;
}

static int on_body(llhttp_t *parser, const char *data, size_t size) {
    text_add(&current_call(parser)->body, data, size);
    return 0;
}

static int on_end(llhttp_t *parser) {
    call *request = current_call(parser);
    request->is_complete = request->status != 0;
    if (request->is_complete)
        state_of(parser)->answered = request;
    return 0;
}

static void open_client(client *self) {
    static const llhttp_settings_t callbacks = {.on_header_field = on_name,
                                                .on_header_value = on_value,
                                                .on_header_value_complete = on_header,
                                                .on_headers_complete = on_head,
                                                .on_body = on_body,
                                                .on_message_complete = on_end};
    http1_state *state = self->state = test_alloc(sizeof *state);
    llhttp_init(&state->parser, HTTP_RESPONSE, &callbacks);
    state->parser.data = state;
    state->owner = self;
    text_init(&state->name);
    text_init(&state->value);
}

static void receive(client *self, const char *data, size_t size) {
    llhttp_t *parser = &((http1_state *)self->state)->parser;
    if (!data)
        llhttp_finish(parser);
    else if (llhttp_execute(parser, data, size) != HPE_OK)
        FAIL("the reply is malformed: %s", llhttp_get_error_reason(parser));
}

static void send_head(call *request, const char *line, const char *headers, bool has_body) {
    request->is_chunked = has_body && !strstr(headers, "content-length:");
    text_print(&request->client->output, "%s HTTP/1.1\r\nHost: test\r\n%s%s", line, headers,
               request->is_chunked ? "Transfer-Encoding: chunked\r\n" : "");
    send_string(request->client, "\r\n");
}

static void send_chunk(call *request) {
    text_buffer *output = &request->client->output;
    bool has_chunk = request->is_chunked && request->unsent_size;
    if (has_chunk)
        text_print(output, "%lx\r\n", (unsigned long)request->unsent_size);
    text_add(output, request->unsent, request->unsent_size);
    request->unsent_size = 0;
    text_add(output, "\r\n", has_chunk ? 2 : 0);
    send_string(request->client, request->is_chunked && request->ends_body ? "0\r\n\r\n" : "");
}

static void reset(call *request) {
    CHECK_OK(pro_socket_reset(request->client->socket));
}

const client_protocol *http1_client(void) {
    static const client_protocol http1 = {open_client, send_head, send_chunk, receive, reset};
    return &http1;
}
