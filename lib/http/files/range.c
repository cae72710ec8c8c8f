#include "range.h"

#include "ascii.h"

#include <string.h>

/* Reads a number and the spaces around it. One that is too large counts as the largest. */
static bool take_number(const char **next, uint64_t *number) {
    const char *first = *next + strspn(*next, " \t");
    const char *end = first;
    uint64_t value = 0;
    for (; is_digit(*end); end++)
        value = value >= UINT64_MAX / 10 ? UINT64_MAX : value * 10 + (uint64_t)(*end - '0');
    *next = end + strspn(end, " \t");
    if (end > first)
        *number = value;
    return end > first;
}

/* Reads "FIRST-LAST", "FIRST-" or "-COUNT". The part is empty if the file has none of it. */
static bool take_part(const char **next, uint64_t file_size, byte_range *part) {
    uint64_t first = 0;
    uint64_t last = UINT64_MAX;
    bool has_first = take_number(next, &first);
    if (**next != '-')
        return false;
    ++*next;
    bool has_last = take_number(next, &last);
    if (!has_first) {
        first = last < file_size ? file_size - last : 0;
        last = UINT64_MAX;
    }
    uint64_t end = last < file_size ? last + 1 : file_size;
    *part = (byte_range){first, first < end ? end - first : 0};
    return has_first || has_last;
}

int pro__http_range_select(const char *value, uint64_t file_size, byte_range *part) {
    const char *next = ascii_skip(value, "bytes=");
    if (!next || !*next)
        return 200;
    byte_range found = {0};
    do {
        next += strspn(next, ", \t"); /* a list may have empty elements */
        if (!*next)
            break;
        byte_range candidate;
        if (!take_part(&next, file_size, &candidate) || (*next && *next != ','))
            return 416;
        if (candidate.size ? found.size > 0 : candidate.offset == 0)
            return 200;
        if (candidate.size)
            found = candidate;
    } while (*next++);
    if (!found.size)
        return 416;
    *part = found;
    return 206;
}
