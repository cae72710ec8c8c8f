#include "libc.h"
#include "err.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdbool.h>

void print_warning(int error, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "proactor-serve: %s%s%s\n", message, error ? ": " : "",
            error ? strerror(error) : "");
    fflush(stderr);
}

char *strndup(const char *text, size_t most) {
    size_t size = strnlen(text, most);
    char *copy = calloc(1, size + 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

/* Takes one of `names`, in full or as its first three letters. */
static bool take_name(const char **text, const char *const *names, int *index) {
    for (*index = 0; names[*index]; ++*index) {
        size_t size = strlen(names[*index]);
        if (_strnicmp(*text, names[*index], size) != 0)
            size = 3;
        if (_strnicmp(*text, names[*index], size) == 0) {
            *text += size;
            return true;
        }
    }
    return false;
}

static bool take_number(const char **text, int least, int most, int *number) {
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text) && *number <= most; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text != start && *number >= least && *number <= most;
}

static bool convert(const char **text, char conversion, struct tm *parts) {
    static const char *const days[] = {"Sunday",   "Monday", "Tuesday",  "Wednesday",
                                       "Thursday", "Friday", "Saturday", NULL};
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul",
                                         "Aug", "Sep", "Oct", "Nov", "Dec", NULL};
    int year;
    switch (conversion) {
    case 'a':
    case 'A':
        return take_name(text, days, &parts->tm_wday);
    case 'b':
        return take_name(text, months, &parts->tm_mon);
    case 'd':
        return take_number(text, 1, 31, &parts->tm_mday);
    case 'H':
        return take_number(text, 0, 23, &parts->tm_hour);
    case 'M':
        return take_number(text, 0, 59, &parts->tm_min);
    case 'S':
        return take_number(text, 0, 60, &parts->tm_sec);
    case 'y':
    case 'Y':
        if (!take_number(text, 0, conversion == 'y' ? 99 : 9999, &year))
            return false;
        parts->tm_year = conversion == 'Y' ? year - 1900 : year + (year < 69 ? 100 : 0);
        return true;
    default:
        return false;
    }
}

char *strptime(const char *text, const char *format, struct tm *parts) {
    for (; *format; format++) {
        if (*format == ' ')
            text += strspn(text, " ");
        else if (*format == '%' ? !convert(&text, *++format, parts) : *text++ != *format)
            return NULL;
    }
    return (char *)text;
}
