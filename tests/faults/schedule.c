/* When faults strike. */
#include "faults.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_uint active;
static _Atomic uint32_t odds_against; /* 0 when chances are counted instead */
static _Atomic uint64_t draws;
static _Atomic uint64_t chances;
static _Atomic uint64_t first_strike;
static _Atomic uint64_t last_strike;
static _Atomic uint64_t strikes[FAULT_KINDS];

/* Relaxed, so that these do not hide the library's races from ThreadSanitizer. */
#define LOAD(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define COUNT(variable) atomic_fetch_add_explicit(&(variable), 1, memory_order_relaxed)

void faults_at_random(unsigned faults, uint32_t odds, uint64_t seed) {
    draws = seed << 32;
    odds_against = odds;
    active = faults;
}

void faults_at(unsigned faults, uint64_t nth, bool persist) {
    chances = 0;
    first_strike = nth;
    last_strike = persist ? UINT64_MAX : nth;
    faults_at_random(faults, 0, nth);
}

void faults_stop(void) {
    active = 0;
}

uint32_t fault_below(uint64_t bound) {
    return random_below(&(uint64_t){COUNT(draws)}, bound);
}

int fault_error(void) {
    return fault_below(2) ? -EIO : -ENOSPC;
}

bool fault_is_on(enum fault fault) {
    return LOAD(active) & fault;
}

bool fault_strikes(enum fault fault) {
    if (!fault_is_on(fault) || (fault & (FAULT_MEMORY | FAULT_THREAD) && model_is_setting_up()))
        return false;
    uint32_t odds = LOAD(odds_against);
    uint64_t chance = COUNT(chances);
    if (odds ? fault_below(odds) != 0 : chance < LOAD(first_strike) || chance > LOAD(last_strike))
        return false;
    COUNT(strikes[__builtin_ctz(fault)]);
    return true;
}

uint64_t fault_count(enum fault fault) {
    return LOAD(strikes[__builtin_ctz(fault)]);
}

static void *allocate(void *state, size_t size) {
    return fault_strikes(FAULT_MEMORY) ? NULL : test_allocator()->allocate(state, size);
}

static void release(void *state, void *memory, size_t size) {
    test_allocator()->release(state, memory, size);
}

const pro_allocator *faulty_allocator(void) {
    static const pro_allocator allocator = {allocate, release, NULL};
    return &allocator;
}
