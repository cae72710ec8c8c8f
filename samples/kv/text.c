#include "text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool text_to_integer(struct text text, int64_t *value) {
    char digits[24];
    if (text.size >= sizeof digits)
        return false;
    memcpy(digits, text.data, text.size);
    digits[text.size] = '\0';
    *value = strtoll(digits, NULL, 10);
    /* Formatting the value again and comparing catches overflow, spaces and other stray bytes. */
    size_t size = (size_t)snprintf(digits, sizeof digits, "%" PRId64, *value);
    return size == text.size && memcmp(digits, text.data, size) == 0;
}

bool text_is(struct text text, const char *word) {
    if (text.size != strlen(word))
        return false;
    for (size_t i = 0; i < text.size; i++)
        if (toupper((unsigned char)text.data[i]) != word[i])
            return false;
    return true;
}
