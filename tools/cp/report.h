/* Messages. In `text`, %F and %T stand for the route's two paths, whole and quoted. */
#ifndef CP_REPORT_H
#define CP_REPORT_H

#include "copier.h"

void report_warning(const route *where, const char *text);

/* Marks the run as failed. Returns false, for the caller to pass on. */
bool report_refusal(const route *where, const char *text);

/* Whether `result` is a success. If not, the run has failed, and unless it was only cancelled the
 * message is printed with the reason. */
bool check(const route *where, pro_result result, const char *text);

#endif
