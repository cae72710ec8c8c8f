/* Deciding what a request gets from the served folder. */
#ifndef SERVE_SITE_H
#define SERVE_SITE_H

#include "exchange.h"

/* Replies to a complete request. */
void site_answer(exchange *current);

#endif
