#ifndef PROACTOR_SETUP_OPTIONS_H
#define PROACTOR_SETUP_OPTIONS_H

#include <proactor/loop.h>

/* Fills in the defaults, or explains in `why` what is wrong. */
int pro__options_resolve(pro_loop_options *options, pro_reason *why);

#endif
