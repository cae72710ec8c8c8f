/* One line of the access log, in the combined format. */
#ifndef SERVE_LOG_LINE_H
#define SERVE_LOG_LINE_H

#include <proactor/http.h>

/* Writes as much of the line as fits, with no NUL, and returns the size of all of it. */
size_t log_line_format(char *data, size_t capacity, pro_http_exchange *finished);

#endif
