#include "sim/explore/replay.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

bool pro__sim_replay_format(const replay *self, char *text, size_t size) {
    size_t used = (size_t)snprintf(text, size, "%" PRIu64, self->seed);
    if (self->point && used < size)
        used += (size_t)snprintf(text + used, size - used, "@%" PRIu64 ".%" PRIu64, self->point,
                                 self->variation);
    if (self->selects_faults && used < size)
        used += (size_t)snprintf(text + used, size - used, ":");
    for (size_t i = 0; self->selects_faults && i < self->faults.count && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%" PRIu32 ".%" PRIu32, i ? "," : "",
                                 self->faults.items[i].rule, self->faults.items[i].occurrence);
    return used < size;
}

void pro__sim_replay_describe(const pro_sim *sim, char *text, size_t size) {
    const fault_ids *only = sim->faults.only;
    replay run = {sim->options.seed, sim->power_point.chosen, sim->power_point.variation, only,
                  only ? *only : (fault_ids){0}};
    if (pro__sim_replay_format(&run, text, size))
        return;
    run.selects_faults = false;
    pro__sim_replay_format(&run, text, size);
}

static bool take(const char **text, char wanted) {
    bool is_next = **text == wanted;
    *text += is_next;
    return is_next;
}

static bool take_number(const char **text, uint64_t *number) {
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return !errno;
}

static bool take_pair(const char **text, uint64_t *first, uint64_t *second) {
    return take_number(text, first) && *first && take(text, '.') && take_number(text, second);
}

bool pro__sim_replay_parse(replay *self, const char *text) {
    static const char spaces[] = " \t\r\n";
    *self = (replay){0};
    text += strspn(text, spaces);
    if (!take_number(&text, &self->seed) ||
        (take(&text, '@') && !take_pair(&text, &self->point, &self->variation)))
        return false;
    self->selects_faults = take(&text, ':');
    for (bool has_more = self->selects_faults && isdigit((unsigned char)*text); has_more;
         has_more = take(&text, ',')) {
        uint64_t rule;
        uint64_t occurrence;
        if (!take_pair(&text, &rule, &occurrence) || (rule | occurrence) > UINT32_MAX)
            return false;
        ARRAY_PUSH(self->faults, (fault_id){(uint32_t)rule, (uint32_t)occurrence});
    }
    return !text[strspn(text, spaces)];
}
