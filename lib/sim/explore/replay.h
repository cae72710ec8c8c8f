/* The text that names one run: "SEED", then "@POINT.VARIATION" for a power cut at a point, then
 * ":RULE.OCCURRENCE,..." if only those faults happen. */
#ifndef PROACTOR_SIM_EXPLORE_REPLAY_H
#define PROACTOR_SIM_EXPLORE_REPLAY_H

#include "sim/world.h"

typedef struct replay {
    uint64_t seed;
    uint64_t point; /* or 0 */
    uint64_t variation;
    bool selects_faults;
    fault_ids faults;
} replay;

/* False if the text is too long for `size`. */
bool pro__sim_replay_format(const replay *self, char *text, size_t size);

/* That of a world. Where its faults do not fit, it names the run that has them all. */
void pro__sim_replay_describe(const pro_sim *sim, char *text, size_t size);

/* The caller frees the faults, even after a failure. */
bool pro__sim_replay_parse(replay *self, const char *text);

/* crash.c. From now on, a process that ends inside a world says which run that was. */
void pro__sim_watch_for_crashes(void);

/* Lets it say so after a stack overflow too. Gives NULL if the thread has such a stack already. */
void *pro__sim_signal_stack_open(void);
void pro__sim_signal_stack_close(void *stack);

#endif
