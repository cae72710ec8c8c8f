/* The short run that answers "proactor or reactor here?". */
#ifndef BENCH_ANSWER_H
#define BENCH_ANSWER_H

#include "report.h"

#define QUICK_PROACTOR "handlers-uring"
#define QUICK_REACTOR "handlers-epoll"
#define QUICK_PEER "libuv"
#define QUICK_CONTESTANTS QUICK_PROACTOR "," QUICK_REACTOR "," QUICK_PEER
#define QUICK_WORKLOADS "echo,echo-1x64,echo-64x8k,stream,mixed-disk"

enum {
    QUICK_SECONDS = 5 /* for each workload */
};

void print_answer(const report *run);

#endif
