/* nghttp2 only decodes the headers here. */
#include "frames.h"

enum {
    HEADER_SIZE = 9,
    FRAME_SIZE = 16384,
    FIRST_WINDOW = 65535
};

typedef struct http2_state {
    nghttp2_hd_inflater *inflater;
    text_buffer input;
    text_buffer block; /* that is being sent */
    uint32_t next_id;
    int64_t send_window, receive_window;
    int64_t first_send_window, first_receive_window; /* of a stream */
    bool block_ends_stream;                          /* the one that is being received */
} http2_state;

static http2_state *state_of(const client *self) {
    return self->state;
}

static void put_number(uint8_t *bytes, uint32_t number) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(number >> (24 - 8 * i));
}

static uint32_t number_at(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* ---- Sending ---- */

void send_frame(client *self, uint8_t type, uint8_t flags, uint32_t id, const void *payload,
                size_t size) {
    uint8_t header[HEADER_SIZE];
    put_number(header, (uint32_t)size << 8 | type);
    header[4] = flags;
    put_number(header + 5, id);
    text_add(&self->output, header, sizeof header);
    send_bytes(self, payload, size);
}

static void send_number(client *self, uint8_t type, uint32_t id, uint32_t number) {
    uint8_t payload[4];
    put_number(payload, number);
    send_frame(self, type, 0, id, payload, sizeof payload);
}

void send_setting(client *self, uint8_t setting, uint32_t value) {
    uint8_t payload[6] = {0, setting};
    put_number(payload + 2, value);
    send_frame(self, NGHTTP2_SETTINGS, 0, 0, payload, sizeof payload);
    if (setting == NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE)
        state_of(self)->first_receive_window = value;
}

void open_window(call *request, uint32_t size) {
    request->receive_window += size;
    state_of(request->client)->receive_window += size;
    send_number(request->client, NGHTTP2_WINDOW_UPDATE, request->id, size);
    send_number(request->client, NGHTTP2_WINDOW_UPDATE, 0, size);
}

void round_trip(client *self) {
    unsigned before = self->pongs;
    send_frame(self, NGHTTP2_PING, 0, 0, "12345678", 8);
    RUN_UNTIL(self->loop, self->pongs > before || self->error);
}

static void encode_string(text_buffer *block, const char *data, size_t size) {
    text_add(block, &(uint8_t){size < 127 ? (uint8_t)size : 127}, 1);
    for (size_t rest = size - 127, more = size >= 127; more; rest >>= 7) {
        more = rest >= 128;
        text_add(block, &(uint8_t){(uint8_t)(rest % 128 + 128 * more)}, 1);
    }
    text_add(block, data, size);
}

static void encode(text_buffer *block, const char *name, size_t name_size, const char *value,
                   size_t size) {
    text_add(block, "", 1); /* a literal that is not indexed */
    encode_string(block, name, name_size);
    encode_string(block, value, size);
}

#define ENCODE(block, name, value, size) encode((block), (name), sizeof(name) - 1, (value), (size))

static void encode_head(text_buffer *block, const char *line, const char *headers) {
    const char *target = strchr(line, ' ') + 1;
    block->size = 0;
    ENCODE(block, ":method", line, (size_t)(target - 1 - line));
    ENCODE(block, ":authority", "test", 4);
    if (strncmp(line, "CONNECT ", 8) != 0) {
        ENCODE(block, ":scheme", "http", 4);
        ENCODE(block, ":path", target, strlen(target));
    }
    for (const char *end; (end = strstr(headers, "\r\n")); headers = end + 2) {
        const char *colon = strchr(headers, ':');
        encode(block, headers, (size_t)(colon - headers), colon + 2, (size_t)(end - colon - 2));
    }
}

static void send_head(call *request, const char *line, const char *headers, bool has_body) {
    http2_state *state = state_of(request->client);
    const text_buffer *block = &state->block;
    request->id = state->next_id;
    state->next_id += 2;
    request->send_window = state->first_send_window;
    request->receive_window = state->first_receive_window;
    encode_head(&state->block, line, headers);
    for (size_t sent = 0; sent < block->size; sent += FRAME_SIZE) {
        bool is_last = block->size - sent <= FRAME_SIZE;
        send_frame(request->client, sent ? NGHTTP2_CONTINUATION : NGHTTP2_HEADERS,
                   (is_last ? NGHTTP2_FLAG_END_HEADERS : 0) |
                       (sent || has_body ? 0 : NGHTTP2_FLAG_END_STREAM),
                   request->id, block->data + sent, is_last ? block->size - sent : FRAME_SIZE);
    }
}

static int64_t least(int64_t first, int64_t second) {
    return first < second ? first : second;
}

static void send_data(call *request) {
    http2_state *state = state_of(request->client);
    while (!request->is_reset && (request->unsent_size || request->ends_body)) {
        int64_t size = least(least((int64_t)request->unsent_size, FRAME_SIZE),
                             least(request->send_window, state->send_window));
        if (size <= 0 && request->unsent_size)
            return;
        bool is_last = request->ends_body && (size_t)size == request->unsent_size;
        send_frame(request->client, NGHTTP2_DATA, is_last ? NGHTTP2_FLAG_END_STREAM : 0,
                   request->id, request->unsent, (size_t)size);
        request->unsent += size;
        request->unsent_size -= (size_t)size;
        request->send_window -= size;
        state->send_window -= size;
        request->ends_body &= !is_last;
    }
}

static void reset(call *request) {
    request->is_reset = true;
    send_number(request->client, NGHTTP2_RST_STREAM, request->id, NGHTTP2_CANCEL);
}

/* ---- Receiving ---- */

typedef struct frame {
    uint8_t type, flags;
    call *request; /* NULL for the connection, or a stream that the test has opened itself */
    uint32_t id;
    const uint8_t *payload;
    size_t size;
} frame;

static void take_header(call *request, const nghttp2_nv *field) {
    const char *value = (const char *)field->value;
    if (*field->name != ':')
        call_add_header(request, (const char *)field->name, field->namelen, value, field->valuelen);
    else if (memcmp(value, "100", 3) == 0)
        request->continues++;
    else
        request->status = 100 * (value[0] - '0') + 10 * (value[1] - '0') + value[2] - '0';
    for (size_t i = 0; i < field->namelen; i++)
        CHECK(field->name[i] < 'A' || field->name[i] > 'Z');
}

static void take_headers(http2_state *state, frame got) {
    bool is_last = got.flags & NGHTTP2_FLAG_END_HEADERS;
    if (got.type == NGHTTP2_HEADERS)
        state->block_ends_stream = got.flags & NGHTTP2_FLAG_END_STREAM;
    for (int flags = 0; !(flags & NGHTTP2_HD_INFLATE_FINAL) && (got.size || is_last);) {
        nghttp2_nv field;
        ssize_t used =
            nghttp2_hd_inflate_hd2(state->inflater, &field, &flags, got.payload, got.size, is_last);
        CHECK_GE(used, 0);
        got.payload += used;
        got.size -= (size_t)used;
        if (flags & NGHTTP2_HD_INFLATE_EMIT && got.request)
            take_header(got.request, &field);
    }
    if (is_last)
        nghttp2_hd_inflate_end_headers(state->inflater);
    if (is_last && got.request)
        got.request->is_complete = state->block_ends_stream;
}

static void take_data(client *self, frame got) {
    call *request = got.request;
    CHECK(request && request->status && !request->is_complete);
    CHECK_GE(request->receive_window -= (int64_t)got.size, 0);
    CHECK_GE(state_of(self)->receive_window -= (int64_t)got.size, 0);
    text_add(&request->body, got.payload, got.size);
    request->is_complete = got.flags & NGHTTP2_FLAG_END_STREAM;
    if (got.size && !self->withholds_window)
        open_window(request, (uint32_t)got.size);
}

static void take_settings(client *self, frame got) {
    http2_state *state = state_of(self);
    for (size_t i = 0; i < got.size; i += 6) {
        uint32_t value = number_at(got.payload + i + 2);
        if (got.payload[i + 1] < COUNT_OF(self->settings))
            self->settings[got.payload[i + 1]] = value;
        if (got.payload[i + 1] != NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE)
            continue;
        for (call *request = self->first; request; request = request->next)
            request->send_window += value - state->first_send_window;
        state->first_send_window = value;
    }
    if (!(got.flags & NGHTTP2_FLAG_ACK))
        send_frame(self, NGHTTP2_SETTINGS, NGHTTP2_FLAG_ACK, 0, NULL, 0);
}

static void take_frame(client *self, frame got) {
    http2_state *state = state_of(self);
    if (got.type == NGHTTP2_HEADERS || got.type == NGHTTP2_CONTINUATION) {
        take_headers(state, got);
    } else if (got.type == NGHTTP2_DATA) {
        take_data(self, got);
    } else if (got.type == NGHTTP2_SETTINGS) {
        take_settings(self, got);
    } else if (got.type == NGHTTP2_PING) {
        self->pongs++;
    } else if (got.type == NGHTTP2_GOAWAY) {
        self->goaways++;
        self->goaway_id = number_at(got.payload);
        self->goaway_code = number_at(got.payload + 4);
    } else if (got.type == NGHTTP2_RST_STREAM && got.request) {
        got.request->is_reset = true;
        got.request->reset_code = number_at(got.payload);
    } else if (got.type == NGHTTP2_WINDOW_UPDATE && (got.request || !got.id)) {
        *(got.request ? &got.request->send_window : &state->send_window) += number_at(got.payload);
    }
}

static void receive(client *self, const char *data, size_t size) {
    text_buffer *input = &state_of(self)->input;
    text_add(input, data, size);
    size_t used = 0;
    while (input->size - used >= HEADER_SIZE) {
        const uint8_t *header = (const uint8_t *)input->data + used;
        frame got = {header[3],
                     header[4],
                     self->first,
                     number_at(header + 5),
                     header + HEADER_SIZE,
                     number_at(header) >> 8};
        CHECK_LE(got.size, FRAME_SIZE);
        if (input->size - used < HEADER_SIZE + got.size)
            break;
        while (got.request && got.request->id != got.id)
            got.request = got.request->next;
        take_frame(self, got);
        used += HEADER_SIZE + got.size;
    }
    memmove(input->data, input->data + used, input->size -= used);
    for (call *request = self->first; request; request = request->next)
        send_data(request);
}

static void free_inflater(void *inflater) {
    nghttp2_hd_inflate_del(inflater);
}

static void open_client(client *self) {
    http2_state *state = self->state = test_alloc(sizeof *state);
    *state = (http2_state){.next_id = 1,
                           .send_window = FIRST_WINDOW,
                           .receive_window = FIRST_WINDOW,
                           .first_send_window = FIRST_WINDOW,
                           .first_receive_window = FIRST_WINDOW};
    CHECK_EQ(nghttp2_hd_inflate_new(&state->inflater), 0);
    test_cleanup(free_inflater, state->inflater);
    text_init(&state->input);
    text_init(&state->block);
    text_print(&self->output, PREFACE);
    send_frame(self, NGHTTP2_SETTINGS, 0, 0, NULL, 0);
}

const client_protocol *http2_client(void) {
    static const client_protocol http2 = {open_client, send_head, send_data, receive, reset};
    return &http2;
}
