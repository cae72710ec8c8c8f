/* llhttp reads the sizes, extensions and trailers. Some of its versions accept a lone CR or LF,
 * blanks after a size, and any two bytes after a chunk's data, so those are checked first. */
#include "chunked.h"

#include "bytes.h"
#include "syntax.h"

enum {
    SIZE_DIGITS_MAX = 16
};

static int on_chunk_header(llhttp_t *parser) {
    chunk_decoder *decoder = parser->data;
    decoder->data_left = parser->content_length;
    decoder->part = decoder->data_left ? CHUNK_DATA : CHUNK_TRAILER_START;
    return 0;
}

static int on_message_complete(llhttp_t *parser) {
    ((chunk_decoder *)parser->data)->part = CHUNK_ENDED;
    return 0;
}

void pro__http_chunks_init(chunk_decoder *decoder, size_t extras_limit) {
    static const llhttp_settings_t callbacks = {.on_chunk_header = on_chunk_header,
                                                .on_message_complete = on_message_complete};
    static const char head[] = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
    *decoder = (chunk_decoder){.extras_left = extras_limit};
    llhttp_init(&decoder->parser, HTTP_REQUEST, &callbacks);
    decoder->parser.data = decoder;
    llhttp_execute(&decoder->parser, head, LITERAL_SIZE(head));
}

/* The part that `byte`, which is no line end, belongs to. */
static chunk_part part_of(chunk_decoder *decoder, char byte) {
    switch (decoder->part) {
    case CHUNK_SIZE:
        if (byte == ';' && decoder->digits)
            return CHUNK_EXTENSION;
        return hex_value(byte) >= 0 && decoder->digits++ < SIZE_DIGITS_MAX ? CHUNK_SIZE
                                                                           : CHUNK_MALFORMED;
    case CHUNK_DATA_END:
        return CHUNK_MALFORMED;
    case CHUNK_TRAILER_START:
        return is_blank(byte) ? CHUNK_MALFORMED : CHUNK_TRAILER;
    default:
        return decoder->part;
    }
}

static void take_framing(chunk_decoder *decoder, char byte) {
    if (decoder->after_cr != (byte == '\n')) {
        decoder->part = CHUNK_MALFORMED;
    } else if (byte == '\n') {
        decoder->digits = 0;
        if (decoder->part == CHUNK_DATA_END)
            decoder->part = CHUNK_SIZE;
        else if (decoder->part == CHUNK_TRAILER)
            decoder->part = CHUNK_TRAILER_START;
    } else if (byte != '\r') {
        decoder->part = part_of(decoder, byte);
        if ((decoder->part == CHUNK_EXTENSION || decoder->part == CHUNK_TRAILER) &&
            !decoder->extras_left--)
            decoder->part = CHUNK_TOO_LONG;
    }
    decoder->after_cr = byte == '\r';
    if (decoder->part < CHUNK_ENDED && llhttp_execute(&decoder->parser, &byte, 1) != HPE_OK)
        decoder->part = CHUNK_MALFORMED;
}

static void take_data(chunk_decoder *decoder, const char *data, size_t size) {
    decoder->data_left -= size;
    decoder->extras_left += smaller(size, SIZE_MAX - decoder->extras_left);
    if (llhttp_execute(&decoder->parser, data, size) != HPE_OK)
        decoder->part = CHUNK_MALFORMED;
    else if (!decoder->data_left)
        decoder->part = CHUNK_DATA_END;
}

size_t pro__http_chunks_decode(chunk_decoder *decoder, pro_http_text *input, char *output,
                               size_t size) {
    size_t filled = 0;
    while (input->size && decoder->part < CHUNK_ENDED) {
        size_t used = 1;
        if (decoder->part == CHUNK_DATA) {
            used = smaller(smaller(input->size, size - filled), decoder->data_left);
            if (!used)
                break;
            memcpy(output + filled, input->data, used);
            filled += used;
            take_data(decoder, input->data, used);
        } else {
            take_framing(decoder, *input->data);
        }
        input->data += used;
        input->size -= used;
    }
    return filled;
}
