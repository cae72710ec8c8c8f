#include "quote.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

void print_escaped(FILE *stream, const char *name) {
    for (size_t left = strlen(name); left > 0;) {
        wchar_t character;
        mbstate_t state = {0};
        size_t size = mbrtowc(&character, name, left, &state);
        if (size > left || !iswprint((wint_t)character)) {
            size = 1;
            fprintf(stream, "\\x%02x", (unsigned char)*name);
        } else {
            if (character == L'\\' || character == L'\'')
                fputc('\\', stream);
            fwrite(name, 1, size, stream);
        }
        name += size;
        left -= size;
    }
}
