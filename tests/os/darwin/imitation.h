#ifndef TESTS_OS_DARWIN_IMITATION_H
#define TESTS_OS_DARWIN_IMITATION_H

#include "support/posix.h"

/* Writes to this descriptor succeed without their bytes being read, and are added up. */
extern _Atomic int sink_fd;
extern _Atomic uint64_t sink_bytes;

/* A loop on the backend that the environment names. It skips one that macOS does not have. */
pro_loop *darwin_loop(const pro_loop_options *options);

#endif
