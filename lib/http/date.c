#include "date.h"

#include "ascii.h"

#include <string.h>

#define SECONDS_PER_DAY 86400
#define DAYS_BEFORE_1970 719162 /* since the first of January of the year 1 */

enum date_part {
    YEAR,
    MONTH,
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    WEEKDAY,
    PART_COUNT
};

static const char *const weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                            "Friday", "Saturday", "Sunday"};
static const char *const month_names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                          "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};

typedef struct conversion {
    char letter;
    enum date_part part;
    int width;
    int least;
    int most;
    const char *const *names; /* from `least` to `most`; NULL for a number */
} conversion;

static const conversion *conversion_of(char letter) {
    static const conversion all[] = {{'a', WEEKDAY, 3, 0, 6, weekday_names},
                                     {'b', MONTH, 3, 1, 12, month_names},
                                     {'m', MONTH, 2, 1, 12, NULL},
                                     {'d', DAY, 2, 1, 31, NULL},
                                     {'Y', YEAR, 4, 1, 9999, NULL},
                                     {'y', YEAR, 2, 0, 99, NULL},
                                     {'H', HOUR, 2, 0, 23, NULL},
                                     {'M', MINUTE, 2, 0, 59, NULL},
                                     {'S', SECOND, 2, 0, 60, NULL}};
    const conversion *found = all;
    while (found->letter != letter)
        found++;
    return found;
}

/* The days from the start of the year 1 to the start of this month. */
static int days_before(int year, int month) {
    static const short in_year[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int last = month > 2 ? year : year - 1; /* the last year whose February has passed */
    return (year - 1) * 365 + last / 4 - last / 100 + last / 400 + in_year[month - 1];
}

static int64_t seconds_of(const int parts[PART_COUNT]) {
    int64_t days = days_before(parts[YEAR], parts[MONTH]) + parts[DAY] - 1 - DAYS_BEFORE_1970;
    return ((days * 24 + parts[HOUR]) * 60 + parts[MINUTE]) * 60 + parts[SECOND];
}

static bool split(int64_t seconds, int parts[PART_COUNT]) {
    const int64_t first = -(int64_t)DAYS_BEFORE_1970 * SECONDS_PER_DAY;
    if (seconds < first || seconds >= first + (int64_t)days_before(10000, 1) * SECONDS_PER_DAY)
        return false;
    int days = (int)((seconds - first) / SECONDS_PER_DAY);
    int time = (int)((seconds - first) % SECONDS_PER_DAY);
    parts[YEAR] = days / 366 + 1;
    while (days_before(parts[YEAR] + 1, 1) <= days)
        parts[YEAR]++;
    parts[MONTH] = 12;
    while (parts[MONTH] > 1 && days_before(parts[YEAR], parts[MONTH]) > days)
        parts[MONTH]--;
    parts[DAY] = days - days_before(parts[YEAR], parts[MONTH]) + 1;
    parts[HOUR] = time / 3600;
    parts[MINUTE] = time / 60 % 60;
    parts[SECOND] = time % 60;
    parts[WEEKDAY] = days % 7;
    return true;
}

static char *write_part(char *next, const conversion *form, int value) {
    if (form->names)
        memcpy(next, form->names[value - form->least], (size_t)form->width);
    else
        for (int i = form->width; i--; value /= 10)
            next[i] = (char)('0' + value % 10);
    return next + form->width;
}

const char *pro__http_date_format(char date[DATE_TEXT_SIZE], const char *format, int64_t seconds) {
    int parts[PART_COUNT];
    char *next = date;
    for (bool in_range = split(seconds, parts); in_range && *format; format++) {
        const conversion *form = *format == '%' ? conversion_of(*++format) : NULL;
        if (form)
            next = write_part(next, form, parts[form->part]);
        else
            *next++ = *format;
    }
    *next = '\0';
    return date;
}

/* Each of these two returns what follows, or NULL. A name may be whole, or cut to three letters. */
static const char *read_name(const char *next, const conversion *form, int *value) {
    for (*value = form->least; *value <= form->most; ++*value) {
        const char *name = form->names[*value - form->least];
        const char *rest = ascii_skip(next, name);
        if (rest || (rest = ascii_skip(next, (char[]){name[0], name[1], name[2], '\0'})))
            return rest;
    }
    return NULL;
}

static const char *read_number(const char *next, const conversion *form, int *value) {
    int width = 0;
    for (*value = 0; width < form->width && is_digit(next[width]); width++)
        *value = *value * 10 + (next[width] - '0');
    if (!width || *value < form->least || *value > form->most)
        return NULL;
    if (form->letter == 'y')
        *value += *value < 69 ? 2000 : 1900;
    return next + width;
}

static bool matches(const char *next, const char *format, int parts[PART_COUNT]) {
    for (; next && *format; format++) {
        const conversion *form = *format == '%' ? conversion_of(*++format) : NULL;
        if (form)
            next = (form->names ? read_name : read_number)(next, form, &parts[form->part]);
        else if (*format == ' ')
            next += strspn(next, " ");
        else
            next = *next == *format ? next + 1 : NULL;
    }
    return next && !*next;
}

bool pro__http_date_parse(const char *date, int64_t *seconds) {
    int parts[PART_COUNT] = {[YEAR] = 1, [MONTH] = 1};
    if (!matches(date, DATE_HTTP, parts) && !matches(date, "%a, %d-%b-%y %H:%M:%S GMT", parts) &&
        !matches(date, "%a %b %d %H:%M:%S %Y", parts))
        return false;
    *seconds = seconds_of(parts);
    return true;
}
