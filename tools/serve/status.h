/* The text for each status code. */
#ifndef SERVE_STATUS_H
#define SERVE_STATUS_H

typedef struct status_text {
    int status;
    const char *title;       /* such as "404 Not Found" */
    const char *explanation; /* for the body of a reply that has no other */
} status_text;

const status_text *status_describe(int status);

#endif
