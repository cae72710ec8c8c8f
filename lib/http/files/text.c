#include "text.h"

#include "ascii.h"

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"
#define PLAIN_IN_PATH "/-._~!$&'()*+,;=:@"
#define PLAIN_IN_QUERY PLAIN_IN_PATH "?%[]"

enum {
    FIRST_CAPACITY = 128
};

void pro__http_text_free(text *self) {
    if (self->data)
        self->allocator->release(self->allocator->state, self->data, self->capacity);
    *self = (text){.allocator = self->allocator};
}

bool pro__http_text_grow(text *self, size_t size) {
    if (size <= self->capacity - self->size)
        return true;
    size_t least = self->capacity ? self->capacity : FIRST_CAPACITY;
    size_t capacity = self->size + (size > least ? size : least);
    char *data = self->failed ? NULL : self->allocator->allocate(self->allocator->state, capacity);
    if (!data) {
        self->failed = true;
        return false;
    }
    if (self->data) {
        memcpy(data, self->data, self->size);
        self->allocator->release(self->allocator->state, self->data, self->capacity);
    }
    self->data = data;
    self->capacity = capacity;
    return true;
}

void pro__http_text_add_bytes(text *self, const void *bytes, size_t size) {
    if (size && pro__http_text_grow(self, size)) {
        memcpy(self->data + self->size, bytes, size);
        self->size += size;
    }
}

void pro__http_text_add_url(text *self, const char *string, const char *plain) {
    static const char digits[] = "0123456789ABCDEF";
    for (; *string; string++) {
        unsigned char byte = (unsigned char)*string;
        if (is_alphanumeric(*string) || strchr(plain, *string))
            pro__http_text_add_bytes(self, string, 1);
        else
            pro__http_text_add_bytes(self, (char[]){'%', digits[byte >> 4], digits[byte & 15]}, 3);
    }
}

void pro__http_text_add_folder_target(text *self, const char *path, const char *target) {
    pro__http_text_add_url(self, path, PLAIN_IN_PATH);
    text_add(self, "/");
    pro__http_text_add_url(self, target + strcspn(target, "?"), PLAIN_IN_QUERY);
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

void pro__http_text_add_html(text *self, const char *string) {
    while (*string) {
        uint32_t character;
        size_t size = decode_utf8((const unsigned char *)string, &character);
        const char *escape = size ? html_escape(character) : REPLACEMENT_CHARACTER;
        if (escape)
            text_add(self, escape);
        else
            pro__http_text_add_bytes(self, string, size);
        string += size ? size : 1;
    }
}
