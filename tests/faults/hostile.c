/* The model of the contract, with faults striking at random. */
#include "faults.h"

enum {
    /* The program must never notice these. */
    HARMLESS = FAULT_SHORT | FAULT_EINTR | FAULT_EAGAIN | FAULT_LATE,
    RUNS = 2
};

static unsigned chosen;

static void spare_the_creation(pro_loop_options *options, uint64_t seed) {
    options->allocator = faulty_allocator();
    faults_at_random(seed % 2 ? FAULT_OLD_KERNEL : 0, 1, seed);
}

static void unleash(pro_loop *loop, uint64_t seed) {
    (void)loop;
    faults_at_random(chosen | (seed % 2 ? FAULT_OLD_KERNEL : 0), 4U << seed % 3, seed);
}

static void unleash_in_the_backend(pro_loop *loop, uint64_t seed) {
    faults_reach_the_system(false);
    make_backend_unruly(loop);
    unleash(loop, seed);
}

/* A seam that the library no longer goes through would make these tests prove nothing. */
static void check_that_they_struck(void) {
    CHECK(fault_count(FAULT_SHORT) && fault_count(FAULT_EINTR));
    CHECK_EQ(fault_count(FAULT_BROKEN) > 0, (chosen & FAULT_BROKEN) != 0);
    CHECK_EQ(fault_count(FAULT_MEMORY) > 0, (chosen & FAULT_MEMORY) != 0);
}

static void check_under(const char *test, unsigned faults, void (*tamper)(pro_loop *, uint64_t)) {
    chosen = faults;
    model_check(&(model_plan){.test = test,
                              .runs = RUNS,
                              .configure = spare_the_creation,
                              .tamper = tamper,
                              .conclude = check_that_they_struck,
                              .breaks_calls = faults & FAULT_BROKEN,
                              .starves = faults & FAULT_MEMORY});
}

BARE_TEST(faults, an_unruly_backend_goes_unnoticed) {
    check_under("faults/an_unruly_backend_goes_unnoticed", HARMLESS, unleash_in_the_backend);
}

BARE_TEST(faults, an_unruly_system_goes_unnoticed) {
    check_under("faults/an_unruly_system_goes_unnoticed", HARMLESS, unleash);
}

BARE_TEST(faults, errors_from_the_backend_lose_nothing) {
    check_under("faults/errors_from_the_backend_lose_nothing", HARMLESS | FAULT_BROKEN,
                unleash_in_the_backend);
}

BARE_TEST(faults, errors_from_the_system_lose_nothing) {
    check_under("faults/errors_from_the_system_lose_nothing", HARMLESS | FAULT_BROKEN, unleash);
}

BARE_TEST(faults, shortages_lose_nothing) {
    check_under("faults/shortages_lose_nothing", HARMLESS | FAULT_MEMORY | FAULT_THREAD, unleash);
}
