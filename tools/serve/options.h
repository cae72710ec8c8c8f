/* The command line of proactor-serve. */
#ifndef SERVE_OPTIONS_H
#define SERVE_OPTIONS_H

#include <proactor/proactor.h>

typedef struct serve_options {
    const char *folder;
    pro_address address;
    pro_time timeout;
} serve_options;

/* Exits after --help, and with status 2 after saying what is wrong with the arguments. */
serve_options options_parse(int argc, char **argv);

#endif
