/* Error messages. In `text`, %F and %T are replaced with the quoted source and destination paths.
 */
#ifndef CP_REPORT_H
#define CP_REPORT_H

#include "copier.h"

void report_warning(const path_pair *paths, const char *text);

/* Prints `text` and marks the copy as failed. Always returns false. */
bool report_error(const path_pair *paths, const char *text);

/* Returns whether `result` is a success. Otherwise it marks the copy as failed and, unless the
 * error is PRO_ECANCELED, prints `text` and the error. */
bool check(const path_pair *paths, pro_result result, const char *text);

#endif
