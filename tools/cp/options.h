#ifndef CP_OPTIONS_H
#define CP_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct cp_options {
    bool recursive;
    bool direct;
    bool sync;
    unsigned depth;
    char **sources;
    size_t source_count;
    const char *destination;
} cp_options;

/* Exits after --help, --version or a mistake. */
cp_options options_parse(int argc, char **argv);

#endif
