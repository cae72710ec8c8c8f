#include "coding.h"

#include "ascii.h"

#include <string.h>

enum {
    FULL_WEIGHT = 1000
};

const char *pro__http_coding_name(coding which) {
    static const char *const names[CODING_COUNT] = {"identity", "gzip", "br"};
    return names[which];
}

const char *pro__http_coding_suffix(coding which) {
    static const char *const suffixes[CODING_COUNT] = {"", ".gz", ".br"};
    return suffixes[which];
}

static const char *skip_blanks(const char *next) {
    return next + strspn(next, " \t");
}

/* Reads the rest of an element, after its name. Returns the weight, or -1 if it is malformed. */
static int weight_at(const char *next) {
    int weight = FULL_WEIGHT;
    next = skip_blanks(next);
    if (*next == ';') {
        next = ascii_skip(skip_blanks(next + 1), "q=");
        if (!next || !is_digit(*next))
            return -1;
        weight = (*next++ - '0') * FULL_WEIGHT;
        if (*next == '.')
            for (int place = FULL_WEIGHT / 10; is_digit(*++next); place /= 10)
                weight += (*next - '0') * place;
        next = skip_blanks(next);
    }
    return weight <= FULL_WEIGHT && (!*next || *next == ',') ? weight : -1;
}

static void take_if_named(const char *element, const char *name, coding_weight *weight) {
    const char *rest = ascii_skip(element, name);
    int given = rest ? weight_at(rest) : -1;
    if (given >= 0 && (!weight->is_given || given < weight->thousandths))
        *weight = (coding_weight){true, given};
}

void pro__http_codings_add(accepted_codings *self, const char *list) {
    for (; *(list += strspn(list, ", \t")); list += strcspn(list, ",")) {
        for (coding which = 0; which < CODING_COUNT; which++)
            take_if_named(list, pro__http_coding_name(which), &self->named[which]);
        take_if_named(list, "x-gzip", &self->named[CODING_GZIP]);
        take_if_named(list, "*", &self->others);
    }
}

coding pro__http_codings_choose(const accepted_codings *self, unsigned available) {
    coding best = CODING_IDENTITY;
    int best_weight = 1;
    for (coding which = 0; which < CODING_COUNT; which++) {
        const coding_weight *named = &self->named[which];
        int weight = (named->is_given ? named : &self->others)->thousandths;
        if (available & 1U << which && weight >= best_weight) {
            best = which;
            best_weight = weight;
        }
    }
    return best;
}
