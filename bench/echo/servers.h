#ifndef BENCH_ECHO_SERVERS_H
#define BENCH_ECHO_SERVERS_H

#include "harness/workload.h"

/* The contestants of every workload that talks to an echo server. */
extern const contestant echo_servers[];

#endif
