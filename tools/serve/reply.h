/* Writing replies. Each of these ends in the exchange's on_replied. */
#ifndef SERVE_REPLY_H
#define SERVE_REPLY_H

#include "exchange.h"

/* An error, with a line of text that explains it. */
void reply_status(exchange *current, int status);

/* 301 to `location`, which is copied and must be safe in a header. */
void reply_redirect(exchange *current, const char *location);

/* 200 with the exchange's file. */
void reply_file(exchange *current, const char *type);

#endif
