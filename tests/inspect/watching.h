/* What the tests of this folder share. */
#ifndef TESTS_INSPECT_WATCHING_H
#define TESTS_INSPECT_WATCHING_H

#include "support/test.h"

#define MS PRO_MILLISECOND
#define AN_HOUR (3600 * PRO_SECOND)

/* Holds the thread for at least `duration`. */
void hog(pro_time duration);

/* Holds the loop for 2 ms. */
pro_handler slow_handler;

/* Runs slow_handler as the handler of a nop. */
void run_slow_handler(pro_loop *loop);

typedef struct page {
    size_t size;
    char text[1 << 16];
} page;

/* A sink that appends to a page. */
pro_text_fn write_to_page;

/* A sink that gives PRO_ENOSPC, and counts its calls in an unsigned. */
pro_text_fn refuse_text;

size_t count_in(const char *text, const char *part);

#endif
