/* Dates in UTC, as seconds since 1970. The C library's functions for them depend on the locale, and
 * some are missing on Windows. */
#ifndef PROACTOR_HTTP_DATE_H
#define PROACTOR_HTTP_DATE_H

#include <stdbool.h>
#include <stdint.h>

#define DATE_HTTP "%a, %d %b %Y %H:%M:%S GMT"

enum {
    DATE_HTTP_SIZE = sizeof "Thu, 01 Jan 1970 00:00:00 GMT" - 1,
    DATE_TEXT_SIZE = 32
};

/* Like strftime, for the conversions of DATE_HTTP and %m. Returns `date`, which is empty unless the
 * year is from 1 to 9999. */
const char *pro__http_date_format(char date[DATE_TEXT_SIZE], const char *format, int64_t seconds);

/* Accepts the three date formats of RFC 9110. */
bool pro__http_date_parse(const char *date, int64_t *seconds);

#endif
