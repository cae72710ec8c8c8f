/* Faults at the library's seams. The linker sends the library's calls here (see CMakeLists.txt), so
 * the library itself has no hooks. */
#ifndef TESTS_FAULTS_FAULTS_H
#define TESTS_FAULTS_FAULTS_H

#include "model/model.h"

/* Each is one bit, so `|` makes a set. */
enum fault {
    FAULT_SHORT = 1 << 0,      /* a transfer moves only a part */
    FAULT_EINTR = 1 << 1,      /* in a call or a wait */
    FAULT_EAGAIN = 1 << 2,     /* a cache miss, false readiness, or a ring that takes no entries */
    FAULT_BROKEN = 1 << 3,     /* EIO or ENOSPC */
    FAULT_LATE = 1 << 4,       /* a completion is held back, and others overtake it */
    FAULT_DISK = 1 << 5,       /* EIO or ENOSPC in any step of a call on a worker */
    FAULT_MEMORY = 1 << 6,     /* an allocation, even one that the loop's cache could serve */
    FAULT_THREAD = 1 << 7,     /* a thread cannot start */
    FAULT_OLD_KERNEL = 1 << 8, /* transfers take no flags. It holds throughout. */
    FAULT_KINDS = 9
};

/* From now on each of `faults` strikes once in `odds` chances, on average. */
void faults_at_random(unsigned faults, uint32_t odds, uint64_t seed);

/* From now on `faults` strike at their chance number `nth`, and if they `persist`, at all later. */
void faults_at(unsigned faults, uint64_t nth, bool persist);

void faults_stop(void);

/* A chance for `fault`. Any thread. */
bool fault_strikes(enum fault fault);
bool fault_is_on(enum fault fault);

/* A number below `bound`, to give a fault its shape. Any thread. */
uint32_t fault_below(uint64_t bound);
int fault_error(void);

/* How often `fault` has struck in this process. */
uint64_t fault_count(enum fault fault);

/* Whether faults strike in system calls, or only in a backend that was made unruly. */
void faults_reach_the_system(bool reach);
bool system_fault_strikes(enum fault fault);

/* test_allocator, subject to FAULT_MEMORY. */
const pro_allocator *faulty_allocator(void);

/* Puts a decorator between a new loop and its backend. One loop at a time. */
void make_backend_unruly(pro_loop *loop);

/* Declares the two names that the linker's --wrap gives to a function, and begins the wrapper. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    _Static_assert(_Generic(&(name), type(*)(__VA_ARGS__) : 1, default : 0), "as declared");       \
    type __wrap_##name(__VA_ARGS__)

#endif
