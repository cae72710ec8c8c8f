/* Choosing and writing replies. */
#ifndef SERVE_REPLY_H
#define SERVE_REPLY_H

#include "exchange.h"

/* Starts the reply to a complete request. The exchange's on_replied is called when it ends. */
void reply_begin(exchange *current);

#endif
