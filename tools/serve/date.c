#include "date.h"

#include <time.h>

/* The program never sets a locale, so the names of days and months are English. */

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

const char *date_format(char date[DATE_SIZE], const char *format, int64_t seconds) {
    struct tm parts;
    if (!gmtime_r(&(time_t){(time_t)seconds}, &parts) || !strftime(date, DATE_SIZE, format, &parts))
        date[0] = '\0';
    return date;
}

bool date_parse(const char *date, int64_t *seconds) {
    static const char *const forms[] = {DATE_HTTP, "%A, %d-%b-%y %H:%M:%S GMT",
                                        "%a %b %d %H:%M:%S %Y"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        struct tm parts = {0};
        const char *end = strptime(date, forms[i], &parts);
        if (end && !*end) {
            *seconds = timegm(&parts);
            return true;
        }
    }
    return false;
}
