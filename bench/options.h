/* The command line of proactor-bench. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include "harness/workload.h"

enum {
    EXIT_USAGE = 2,
    EXIT_ALL_SKIPPED = 77
};

typedef enum output_format {
    OUTPUT_JSON,
    OUTPUT_HTML,
    OUTPUT_MARKDOWN,
    OUTPUT_SVG,
    OUTPUT_FORMATS
} output_format;

typedef struct options {
    settings given; /* zero where the workload decides */
    bool quick, list, targets, update;
    const char *paths[OUTPUT_FORMATS]; /* NULL for those that were not asked for */
    char **workloads;                  /* lists of patterns, up to a NULL */
} options;

/* Exits after --help and --version, and with a message after a mistake. */
options parse_options(int argc, char **argv);

#endif
