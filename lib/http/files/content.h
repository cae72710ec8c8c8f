/* Making an open file ready to be sent: finding its true size, and reading it if it is small. */
#ifndef HTTP_FILES_CONTENT_H
#define HTTP_FILES_CONTENT_H

#include "resource.h"

#include <proactor/file.h>

enum {
    /* A file that reports a wrong size is kept in memory, up to this size. */
    UNSIZED_BODY_LIMIT = 16 * 1024 * 1024
};

typedef struct content_reader {
    /* The caller sets these four. */
    representation *form; /* whose `file` is open */
    pro_file_info info;   /* of that file; it is brought up to date if the file changes */
    void (*done)(void *arg, int error);
    void *arg;

    pro_op op; /* zeroed before the first use */
    text content;
    uint64_t reported_size; /* as the open reported it */
    bool stat_repeated;
    char last_bytes[2];
} content_reader;

/* Sets the form's size, and either leaves its file open or moves the content to its body. */
void pro__http_content_read(content_reader *self);

#endif
