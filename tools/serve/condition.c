#include "condition.h"

#include "date.h"

/* Our tags hold no comma, so a list can be split at every one. */
static bool line_has_tag(const char *list, const char *tag, bool may_be_weak) {
    size_t size = strlen(tag);
    for (; *list; list += strcspn(list, ",")) {
        list += strspn(list, ", \t");
        if (may_be_weak && strncmp(list, "W/", 2) == 0)
            list += 2;
        if (strncmp(list, tag, size) == 0 && strchr(", \t", list[size]))
            return true;
    }
    return false;
}

/* `first` is the value on the header's first line. */
static bool lists_tag(const http_request *request, const char *first, const char *tag,
                      bool may_be_weak) {
    if (strcmp(first, "*") == 0 && !request_next_value(request, first))
        return true;
    for (const char *value = first; value && *tag; value = request_next_value(request, value))
        if (line_has_tag(value, tag, may_be_weak))
            return true;
    return false;
}

/* Returns the header's value, or NULL if it is absent or must be ignored: it is repeated, or the
 * resource has no date. */
static const char *date_in(const http_request *request, field which, const file_version *file) {
    const char *date = request_field(request, which);
    return date && *file->tag && !request_next_value(request, date) ? date : NULL;
}

/* The date must match exactly, as in nginx, because a file that was rolled back has an older date.
 */
static bool is_date_of(const char *date, const file_version *file) {
    int64_t seconds;
    return date && date_parse(date, &seconds) && seconds == file->modified;
}

static bool precondition_fails(const http_request *request, const file_version *file) {
    const char *tags = request_field(request, FIELD_IF_MATCH);
    const char *date = date_in(request, FIELD_IF_UNMODIFIED_SINCE, file);
    int64_t seconds;
    if (tags)
        return !lists_tag(request, tags, file->tag, false);
    return date && date_parse(date, &seconds) && file->modified > seconds;
}

static bool is_not_modified(const http_request *request, const file_version *file) {
    const char *tags = request_field(request, FIELD_IF_NONE_MATCH);
    return tags ? lists_tag(request, tags, file->tag, true)
                : is_date_of(date_in(request, FIELD_IF_MODIFIED_SINCE, file), file);
}

static bool range_applies(const http_request *request, const file_version *file) {
    const char *version = request_field(request, FIELD_IF_RANGE);
    return !version || strcmp(version, file->tag) == 0 || is_date_of(version, file);
}

int condition_status(const http_request *request, const file_version *file, byte_range *part) {
    *part = (byte_range){0, file->size};
    if (precondition_fails(request, file))
        return 412;
    if (is_not_modified(request, file))
        return 304;
    const char *range = *file->tag ? request_field(request, FIELD_RANGE) : NULL;
    return range && range_applies(request, file) ? range_select(range, file->size, part) : 200;
}
