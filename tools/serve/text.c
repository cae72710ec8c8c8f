#include "text.h"

#include <ctype.h>
#include <stdlib.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

void text_free(text *self) {
    if (self->on_heap)
        free(self->data);
    *self = (text){0};
}

bool text_grow(text *self, size_t size) {
    if (size <= self->capacity - self->size)
        return true;
    size_t capacity = self->size + (size > self->capacity ? size : self->capacity);
    char *data = realloc(self->on_heap ? self->data : NULL, capacity);
    if (!data) {
        self->failed = true;
        return false;
    }
    if (!self->on_heap && self->size)
        memcpy(data, self->data, self->size);
    self->data = data;
    self->capacity = capacity;
    self->on_heap = true;
    return true;
}

void text_add_number(text *self, uint64_t number) {
    char digits[20];
    size_t first = sizeof digits;
    do
        digits[--first] = (char)('0' + number % 10);
    while (number /= 10);
    text_add_bytes(self, digits + first, sizeof digits - first);
}

static void add_hex(text *self, const char *prefix, unsigned char byte) {
    static const char digits[] = "0123456789ABCDEF";
    text_add(self, prefix);
    text_add_bytes(self, (char[]){digits[byte >> 4], digits[byte & 15]}, 2);
}

void text_add_url(text *self, const char *bytes, size_t size, const char *plain) {
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (isalnum(byte) || (byte && strchr(plain, byte)))
            text_add_bytes(self, &byte, 1);
        else
            add_hex(self, "%", byte);
    }
}

void text_add_logged(text *self, const char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
            text_add_bytes(self, &byte, 1);
        else
            add_hex(self, "\\x", byte);
    }
}

/* The length of the character at `bytes`, or 0 if that is not UTF-8. */
static size_t decode_utf8(const unsigned char *bytes, uint32_t *character) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return 0;
    size_t size = 2 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    *character &= 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *character = *character << 6 | (bytes[i] & 0x3F);
    }
    bool is_surrogate = *character >= 0xD800 && *character <= 0xDFFF;
    return *character < least[size] || *character > 0x10FFFF || is_surrogate ? 0 : size;
}

/* The HTML replacement for `character`, or NULL if it needs none. */
static const char *html_escape(uint32_t character) {
    switch (character) {
    case '&':
        return "&amp;";
    case '<':
        return "&lt;";
    case '>':
        return "&gt;";
    case '"':
        return "&quot;";
    case '\'':
        return "&#39;";
    default: {
        bool is_control = character < ' ' || (character >= 0x7F && character <= 0x9F);
        bool turns_text = (character >= 0x202A && character <= 0x202E) ||
                          (character >= 0x2066 && character <= 0x2069);
        bool is_invisible = character == 0x200B || character == 0x2060 || character == 0xFEFF;
        return is_control || turns_text || is_invisible ? REPLACEMENT_CHARACTER : NULL;
    }
    }
}

void text_add_html(text *self, const char *string) {
    while (*string) {
        uint32_t character;
        size_t size = decode_utf8((const unsigned char *)string, &character);
        const char *escape = size ? html_escape(character) : REPLACEMENT_CHARACTER;
        if (escape)
            text_add(self, escape);
        else
            text_add_bytes(self, string, size);
        string += size ? size : 1;
    }
}
