/* The words that go with a status code. */
#ifndef SERVE_STATUS_H
#define SERVE_STATUS_H

typedef struct status_words {
    int status;
    const char *title;       /* such as "404 Not Found" */
    const char *explanation; /* for the body of a reply that has no other */
} status_words;

const status_words *status_describe(int status);

#endif
