/* The decoder, the UTF-8 check and the handshake's headers, on any input. */
#include "support/fuzz.h"
#include "websocket/decoder.h"
#include "websocket/negotiate.h"

#include <string.h>

enum {
    MESSAGE_LIMIT = 10000
};

/* By decoding each character, which the library's check does not do. */
static bool is_utf8(const char *text, size_t size) {
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    for (size_t i = 0; i < size;) {
        uint32_t code = (uint8_t)text[i++];
        size_t length = 0;
        while (code << length & 0x80)
            length++;
        if (length == 1 || length > 4 || length > size - i + 1)
            return false;
        code &= 0x7FU >> length;
        for (size_t more = 1; more < length; more++, i++) {
            if ((text[i] & 0xC0) != 0x80)
                return false;
            code = code << 6 | (text[i] & 0x3F);
        }
        if (code < lowest[length] || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
            return false;
    }
    return true;
}

static void add_to_digest(uint64_t *digest, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        *digest = (*digest ^ ((const uint8_t *)data)[i]) * 0x100000001B3;
}

static void check_decoded(decoded_kind kind, const decoded *found, uint64_t *digest) {
    add_to_digest(digest, &kind, sizeof kind);
    if (kind == DECODED_MESSAGE) {
        pro_websocket_message *message = found->message;
        REQUIRE(message->size <= MESSAGE_LIMIT && !message->data[message->size]);
        REQUIRE(message->type == PRO_WEBSOCKET_BINARY ||
                (message->type == PRO_WEBSOCKET_TEXT && is_utf8(message->data, message->size)));
        add_to_digest(digest, message->data, message->size);
        pro__websocket_message_free(message);
    }
    if (kind == DECODED_PING || kind == DECODED_CLOSE)
        add_to_digest(digest, found->data, found->size);
    if (kind == DECODED_CLOSE)
        REQUIRE(found->size <= 123 && is_utf8(found->data, found->size));
    if (kind == DECODED_FAULT || kind == DECODED_CLOSE) {
        REQUIRE(may_send_close_code(found->code) || (found->code == CLOSE_NO_CODE && !found->size));
        add_to_digest(digest, &found->code, sizeof found->code);
    }
}

static uint64_t decode_in_steps(pro_loop *loop, const char *data, size_t size, size_t step) {
    decoder decoding = {.limit = MESSAGE_LIMIT};
    uint64_t digest = 1;
    decoded_kind kind = DECODED_NOTHING;
    for (size_t done = 0; done < size && kind == DECODED_NOTHING; done += step) {
        pro_http_text input = {data + done, step < size - done ? step : size - done};
        decoded found;
        while (kind != DECODED_FAULT &&
               (kind = pro__websocket_decode(loop, &decoding, &input, &found)) != DECODED_NOTHING)
            check_decoded(kind, &found, &digest);
        REQUIRE(kind == DECODED_FAULT || !input.size);
    }
    pro__websocket_decoder_clear(loop, &decoding);
    return digest;
}

static void check_headers(const char *text) {
    if (pro__websocket_is_key(text))
        REQUIRE(strlen(text) == KEY_SIZE);
    if (pro__websocket_allows_origin(text, "a.test", NULL))
        REQUIRE(strlen(strstr(text, "://")) == strlen("://a.test"));
    if (pro__websocket_allows_origin(text, "a.test", "http://b.test"))
        REQUIRE(strlen(text) == strlen("http://b.test"));
    const char *rest = text;
    pro_http_text name = pro__websocket_next_protocol(&rest);
    REQUIRE(!name.data || pro__websocket_lists_protocol(text, name));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = calloc(size + 1, 1);
    pro_loop *loop = NULL;
    REQUIRE(text && !pro_loop_create(&loop, &(pro_loop_options){.backend = "poll"}, NULL));
    memcpy(text, bytes, size);
    REQUIRE(utf8_is_valid((const char *)bytes, size) == is_utf8(text, size));
    uint64_t whole = decode_in_steps(loop, (const char *)bytes, size, size);
    REQUIRE(decode_in_steps(loop, text, size, 1) == whole);
    REQUIRE(decode_in_steps(loop, text, size, 7) == whole);
    check_headers(text);
    pro_loop_destroy(loop);
    free(text);
    return 0;
}
