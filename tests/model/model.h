/* Random use of a loop, checked against a model of the contract. docs/testing.md says how to run
 * and replay it. */
#ifndef TESTS_MODEL_MODEL_H
#define TESTS_MODEL_MODEL_H

#include "support/test.h"

/* A run is one loop's life, and everything in it is chosen by its seed. Hooks may be NULL. */
typedef struct model_plan {
    const char *test; /* "SUITE/NAME", for the line that says how to replay */
    unsigned runs;    /* unless the environment says otherwise */
    void (*configure)(pro_loop_options *options, uint64_t seed);
    void (*tamper)(pro_loop *loop, uint64_t seed); /* before the loop first runs */
    void (*conclude)(void);                        /* after the last run, in the same process */
    bool breaks_calls;                             /* so PRO_EIO and PRO_ENOSPC need no excuse */
    /* Nor do PRO_ENOMEM and PRO_EAGAIN. It leaves out futures, scopes and streams, which may then
     * drop a result. */
    bool starves;
    /* Pools are tiny and in their default modes, peers stall, descriptors run out, and some sockets
     * get busy. */
    bool scarce;
    bool simulated; /* so it makes no system call of its own */
} model_plan;

/* Makes the runs in a child process, so that even a crash or a hang is reported with its seed. */
void model_check(const model_plan *plan);

/* Whether the model is making what it needs to go on, which no shortage may hit. */
bool model_is_setting_up(void);

/* Advances `state`, and returns a number below `bound`. */
static inline uint32_t random_below(uint64_t *state, uint64_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    uint64_t mixed = (*state ^ *state >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return (uint32_t)((mixed >> 32) * bound >> 32);
}

#endif
