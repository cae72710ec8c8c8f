/* Choosing and writing replies. */
#ifndef SERVE_REPLY_H
#define SERVE_REPLY_H

#include "exchange.h"

/* Replies to a complete request. It ends in the exchange's on_replied. */
void reply_begin(exchange *current);

#endif
