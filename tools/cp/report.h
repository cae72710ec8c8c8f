/* Messages. In `text`, %F and %T are replaced with the quoted source and destination paths, and %f
 * and %t with the same without quotes. */
#ifndef CP_REPORT_H
#define CP_REPORT_H

#include "copier.h"

void report_warning(const path_pair *paths, const char *text);

/* Prints `text` and the error, without marking the copy as failed. */
void report_ignored(const path_pair *paths, pro_result result, const char *text);

/* Prints `text` without ending the line. */
void report_question(const path_pair *paths, const char *text);

/* With -v, prints a line on standard output. */
void report_verbose(const path_pair *paths, const char *text);

/* Prints `text` and marks the copy as failed. Always returns false. */
bool report_error(const path_pair *paths, const char *text);

/* The same, for an allocation that failed. */
bool report_no_memory(const path_pair *paths);

/* Returns whether `result` is a success. Otherwise it marks the copy as failed and, unless the
 * error is PRO_ECANCELED, prints `text` and the error. */
bool check(const path_pair *paths, pro_result result, const char *text);

#endif
