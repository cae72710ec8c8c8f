/* What a loop keeps while it is measured, traced or has a stall hook. The hot paths test
 * `loop_is_monitored` and otherwise know nothing of this. */
#ifndef PROACTOR_INSPECT_MONITOR_H
#define PROACTOR_INSPECT_MONITOR_H

#include "core/op.h"

#include <proactor/trace.h>

typedef struct monitor_totals {
    uint64_t stalls;
    pro_time in_kernel;
    pro_time in_handlers;
    uint64_t ready_waits;
    pro_time ready_wait_total;
    pro_time ready_wait_longest;
} monitor_totals;

/* A stretch of time in which one piece of code holds the loop. The names are copies, since that
 * code may free their owners. */
typedef struct monitor_run {
    pro_time began;
    pro_code *function;
    void *arg;
    bool is_fiber;
    bool attributed;
    char kind[PRO_NAME_SIZE];
    char fiber[PRO_NAME_SIZE];
} monitor_run;

typedef struct kind_table {
    pro_kind_stats *entries;
    size_t count;
    size_t capacity;
} kind_table;

typedef struct monitor {
    bool measuring;
    pro_trace *trace;
    pro_stall_fn *on_stall;
    void *on_stall_arg;
    pro_time stall_threshold;

    bool in_run;
    monitor_run run;
    /* The longest run of the current task. The hook hears of it when the task has returned. */
    monitor_run slowest;
    pro_time slowest_duration;

    const pro_task *sample; /* in the ready queue, and there since `sampled_at` */
    pro_time sampled_at;
    monitor_totals totals;
    kind_table kinds;
    pro_kind_stats kind_entries[PRO_KINDS_MAX];
} monitor;

/* monitor.c */

/* Sees to it that `loop->monitor` exists. */
int pro__monitor_open(pro_loop *loop);
/* Call it after turning anything on or off. */
void pro__monitor_update(pro_loop *loop);
void pro__monitor_destroy(pro_loop *loop);

/* pending.c */

const char *pro__op_kind(const op *self);

/* Finds or adds the entry. NULL only if the table is full and smaller than PRO_KINDS_MAX. */
pro_kind_stats *pro__kind_entry(kind_table *table, const char *name);

#endif
