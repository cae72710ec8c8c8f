/* For tests that only POSIX systems can run. Their files are named *_posix.c. */
#ifndef TESTS_SUPPORT_POSIX_H
#define TESTS_SUPPORT_POSIX_H

#include "test.h"

#include <fcntl.h>
#include <unistd.h>

/* Runs `body` in a forked child, which must come to its end. Nothing is cleaned up there. */
void in_child(void (*body)(void *arg), void *arg);

/* A kept handle for `fd`. */
pro_handle *adopt(pro_loop *loop, int fd, unsigned flags);

/* Lets the process open `count` more descriptors and no more, or skips the test. */
void allow_descriptors(size_t count);

#endif
