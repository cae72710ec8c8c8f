#include "condition.h"

#include "ascii.h"
#include "date.h"

#include <string.h>

/* Our tags hold no comma, so a list can be split at every one. */
static bool line_has_tag(const char *list, const char *tag, bool may_be_weak) {
    size_t size = strlen(tag);
    for (; size && *list; list += strcspn(list, ",")) {
        list += strspn(list, ", \t");
        if (may_be_weak && strncmp(list, "W/", 2) == 0)
            list += 2;
        if (strncmp(list, tag, size) == 0 && strchr(", \t", list[size]))
            return true;
    }
    return false;
}

static condition_header *header_named(conditions *self, const char *name) {
    const char *rest = ascii_skip(name, "if-");
    if (!rest)
        return ascii_equal(name, "range") ? &self->range : NULL;
    if (ascii_equal(rest, "none-match"))
        return &self->if_none_match;
    if (ascii_equal(rest, "modified-since"))
        return &self->if_modified_since;
    if (ascii_equal(rest, "unmodified-since"))
        return &self->if_unmodified_since;
    if (ascii_equal(rest, "match"))
        return &self->if_match;
    return ascii_equal(rest, "range") ? &self->if_range : NULL;
}

void pro__http_conditions_add(conditions *self, const char *name, const char *value) {
    condition_header *header = header_named(self, name);
    if (!header)
        return;
    if (header->first)
        header->repeats = true;
    else
        header->first = value;
    if (header == &self->if_match || header == &self->if_none_match)
        header->has_tag |= line_has_tag(value, self->file->tag, header == &self->if_none_match);
}

static bool lists_tag(const condition_header *header) {
    return header->has_tag || (!header->repeats && strcmp(header->first, "*") == 0);
}

/* False if the header is absent or must be ignored: it is repeated or malformed, or the resource
 * has no date. */
static bool date_in(const condition_header *header, const file_version *file, int64_t *seconds) {
    return header->first && !header->repeats && *file->tag &&
           pro__http_date_parse(header->first, seconds);
}

/* The date must match exactly, as in nginx, because a file that was rolled back has an older date.
 */
static bool has_date_of(const condition_header *header, const file_version *file) {
    int64_t seconds;
    return date_in(header, file, &seconds) && seconds == file->modified;
}

static bool precondition_fails(const conditions *self) {
    int64_t seconds;
    if (self->if_match.first)
        return !lists_tag(&self->if_match);
    return date_in(&self->if_unmodified_since, self->file, &seconds) &&
           self->file->modified > seconds;
}

static bool is_not_modified(const conditions *self) {
    return self->if_none_match.first ? lists_tag(&self->if_none_match)
                                     : has_date_of(&self->if_modified_since, self->file);
}

static bool range_applies(const conditions *self) {
    const file_version *file = self->file;
    const char *version = self->if_range.first;
    return self->range.first && *file->tag &&
           (!version || strcmp(version, file->tag) == 0 ||
            (!file->date_is_shared && has_date_of(&self->if_range, file)));
}

int pro__http_conditions_status(const conditions *self, byte_range *part) {
    *part = (byte_range){0, self->file->size};
    if (precondition_fails(self))
        return 412;
    if (is_not_modified(self))
        return 304;
    return range_applies(self) ? pro__http_range_select(self->range.first, self->file->size, part)
                               : 200;
}
