/* Classic bugs, each planted in a small program that is right without it. */
#ifndef TESTS_SIM_PROOF_BUGS_H
#define TESTS_SIM_PROOF_BUGS_H

#include "support/simulation.h"

/* The scenario gets a pointer to an int: `bug`, or 0 for the right program. This checks that the
 * right one passes and that the bug is found, with `message`, and prints how many seeds that takes.
 */
void check_bug_is_found(const char *name, pro_sim_scenario *scenario, int bug, const char *message);

#endif
