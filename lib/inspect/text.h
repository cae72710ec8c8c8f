/* Writing text in which names that came from outside stay text. */
#ifndef PROACTOR_INSPECT_TEXT_H
#define PROACTOR_INSPECT_TEXT_H

#include <proactor/inspect.h>

/* Without a sink it keeps what fits, as a C string. After an error it writes nothing more. */
typedef struct text_writer {
    pro_text_fn *sink;
    void *arg;
    int error;
    size_t used;
    char text[1024];
} text_writer;

/* For the library's own words and for numbers: at most 127 bytes. */
__attribute__((format(PRINTF_FORMAT, 2, 3))) void pro__text_print(text_writer *writer,
                                                                  const char *format, ...);

/* `text` as the inside of a JSON string: valid UTF-8 on one line, with no control character. */
void pro__text_escape(text_writer *writer, const char *text);
/* The same, with the quotes. */
void pro__text_quote(text_writer *writer, const char *text);

/* Such as "12.3 ms". */
void pro__text_duration(text_writer *writer, pro_time duration);

/* Gives the first error of the sink. */
int pro__text_flush(text_writer *writer);

/* Copies as much as fits in `size` bytes with the terminator, and never half a UTF-8 character. */
void pro__text_copy(char *copy, size_t size, const char *text);

#endif
