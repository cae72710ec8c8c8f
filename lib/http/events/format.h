/* An event as the text/event-stream format has it. */
#ifndef PROACTOR_HTTP_EVENTS_FORMAT_H
#define PROACTOR_HTTP_EVENTS_FORMAT_H

#include "bytes.h"

#include <proactor/http_events.h>

/* Appends to `text`, which the caller frees even after PRO_EINVAL or PRO_ENOMEM. */
int pro__http_format_event(pro_loop *loop, const pro_http_event *event, bytes *text);

#endif
