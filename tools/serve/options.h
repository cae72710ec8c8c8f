/* The command line of proactor-serve. */
#ifndef SERVE_OPTIONS_H
#define SERVE_OPTIONS_H

#include <proactor/proactor.h>

enum {
    TARGET_LIMIT = 8 * 1024, /* bytes of a request's path and query */
    HEAD_LIMIT = 32 * 1024   /* bytes of its request line and headers */
};

typedef struct serve_options {
    const char *folder;
    pro_address address;
    bool has_address; /* --listen was given */
    size_t threads;
    size_t connection_limit;
    size_t spare_descriptors; /* descriptors not reserved for connections */
    pro_time timeout;         /* for a silent connection and a stalled reply */
    pro_time header_timeout;  /* for a whole request head */
    bool lists_folders;
    bool logs;
    const char *log_file;         /* NULL for standard output */
    const char *certificate_file; /* both NULL, or neither */
    const char *key_file;
} serve_options;

/* `descriptors` is how many the process may have. Exits after --help, and with status 2 after
 * saying what is wrong with the arguments. */
serve_options options_parse(int argc, char **argv, size_t descriptors);

#endif
