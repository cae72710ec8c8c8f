#ifndef BENCH_REPORT_H
#define BENCH_REPORT_H

#include "contest.h"

/* Prints the table, the notes and each target as met, missed or not measured. */
void report_print(const contest *results);

#endif
