/* The Date header. strftime would follow the program's locale, and gmtime_r is not everywhere. */
#include "syntax.h"

#include <stdio.h>

#define LAST_SECOND INT64_C(253402300799) /* of the year 9999 */

enum {
    SECONDS_PER_DAY = 24 * 60 * 60
};

static unsigned days_in_year(unsigned year) {
    return 365 + (year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

static unsigned days_in_month(unsigned month, unsigned year) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month] + (month == 1 ? days_in_year(year) - 365 : 0);
}

void pro__http_format_date(char *date, int64_t seconds) {
    static const char weekdays[][4] = {"Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"};
    static const char months[][4] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                     "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    seconds = seconds < 0 ? 0 : seconds > LAST_SECOND ? LAST_SECOND : seconds;
    unsigned day = (unsigned)(seconds / SECONDS_PER_DAY);
    unsigned second = (unsigned)(seconds % SECONDS_PER_DAY);
    const char *weekday = weekdays[day % 7];
    unsigned year = 1970, month = 0;
    while (day >= days_in_year(year))
        day -= days_in_year(year++);
    while (month < 11 && day >= days_in_month(month, year))
        day -= days_in_month(month++, year);
    snprintf(date, DATE_SIZE + 1, "%.3s, %02u %.3s %04u %02u:%02u:%02u GMT", weekday,
             (day + 1) % 100, months[month], year % 10000, second / 3600 % 24, second / 60 % 60,
             second % 60);
}
