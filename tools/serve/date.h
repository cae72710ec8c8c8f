/* The dates of HTTP, as seconds since 1970. */
#ifndef SERVE_DATE_H
#define SERVE_DATE_H

#include <stdbool.h>
#include <stdint.h>

#define DATE_HTTP "%a, %d %b %Y %H:%M:%S GMT"

enum {
    DATE_SIZE = 32
};

/* strftime in UTC. Returns `date`, which is empty if the time is out of all range. */
const char *date_format(char date[DATE_SIZE], const char *format, int64_t seconds);

/* Accepts the three date formats of RFC 9110. */
bool date_parse(const char *date, int64_t *seconds);

#endif
