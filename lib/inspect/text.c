#include "inspect/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int pro_text_to_file(const char *text, size_t size, void *file) {
    if (!file)
        return PRO_EINVAL;
    errno = 0;
    if (fwrite(text, 1, size, file) == size)
        return 0;
    return errno ? pro_error_from_native(errno) : PRO_EIO;
}

int pro__text_flush(text_writer *writer) {
    if (writer->used && !writer->error)
        writer->error =
            writer->sink ? writer->sink(writer->text, writer->used, writer->arg) : PRO_ETOOLONG;
    writer->used = 0;
    return writer->error;
}

static void put(text_writer *writer, const char *text, size_t size) {
    if (writer->used + size >= sizeof writer->text)
        pro__text_flush(writer);
    if (writer->error)
        return;
    memcpy(writer->text + writer->used, text, size);
    writer->used += size;
    writer->text[writer->used] = '\0';
}

void pro__text_print(text_writer *writer, const char *format, ...) {
    char piece[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(piece, sizeof piece, format, arguments);
    va_end(arguments);
    put(writer, piece, strlen(piece));
}

/* The length of the character at `text`, or 0 if that is not well-formed UTF-8. */
static size_t decode(const unsigned char *text, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = *text;
    if (*text < 0x80)
        return 1;
    if (*text < 0xC0 || *text > 0xF4)
        return 0;
    size_t length = 2U + (*text >= 0xE0) + (*text >= 0xF0);
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

/* What a terminal acts on, what ends a line, and what reorders the text after it. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

void pro__text_escape(text_writer *writer, const char *text) {
    while (*text) {
        uint32_t code;
        size_t length = decode((const unsigned char *)text, &code);
        if (!length || is_control(code))
            pro__text_print(writer, "\\u%04" PRIx32, length ? code : 0xFFFD);
        else if (code == '"' || code == '\\')
            pro__text_print(writer, "\\%c", *text);
        else
            put(writer, text, length);
        text += length ? length : 1;
    }
}

void pro__text_quote(text_writer *writer, const char *text) {
    put(writer, "\"", 1);
    pro__text_escape(writer, text);
    put(writer, "\"", 1);
}

void pro__text_duration(text_writer *writer, pro_time duration) {
    bool long_one = duration >= PRO_SECOND;
    pro_time tenths =
        duration > 0 ? duration / ((long_one ? PRO_SECOND : PRO_MILLISECOND) / 10) : 0;
    pro__text_print(writer, "%" PRId64 ".%d %s", tenths / 10, (int)(tenths % 10),
                    long_one ? "s" : "ms");
}

void pro__text_copy(char *copy, size_t size, const char *text) {
    size_t length = strnlen(text, size - 1);
    while (length && (text[length] & 0xC0) == 0x80)
        length--;
    memcpy(copy, text, length);
    copy[length] = '\0';
}
