/* What this program uses and mingw-w64's C library lacks. Every file gets it first. */
#ifndef SERVE_WINDOWS_LIBC_H
#define SERVE_WINDOWS_LIBC_H

#define _POSIX_THREAD_SAFE_FUNCTIONS 200112L /* for gmtime_r */

#include <string.h>
#include <time.h>

char *strndup(const char *text, size_t most);

/* It knows only the conversions in the dates of HTTP. */
char *strptime(const char *text, const char *format, struct tm *parts);

#define timegm _mkgmtime
#define timespec_get(now, base) clock_gettime(CLOCK_REALTIME, (now))

#endif
