/* The part of BSD's err.h that this program uses. */
#ifndef SERVE_WINDOWS_ERR_H
#define SERVE_WINDOWS_ERR_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(PRINTF_FORMAT, 2, 3))) void print_warning(int error, const char *format, ...);

#define warn(...) print_warning(errno, __VA_ARGS__)
#define warnx(...) print_warning(0, __VA_ARGS__)
#define err(status, ...) (warn(__VA_ARGS__), exit(status))
#define errx(status, ...) (warnx(__VA_ARGS__), exit(status))

#endif
