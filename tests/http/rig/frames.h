/* HTTP/2's frames, for tests that write their own. */
#ifndef TESTS_HTTP_FRAMES_H
#define TESTS_HTTP_FRAMES_H

#include "client.h"

#include <nghttp2/nghttp2.h>

#define PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

void send_frame(client *self, uint8_t type, uint8_t flags, uint32_t id, const void *payload,
                size_t size);
void send_setting(client *self, uint8_t setting, uint32_t value);

/* Widens the window of a call, and that of its connection. */
void open_window(call *request, uint32_t size);

/* Sends a PING, and waits until it is answered or the connection has ended. */
void round_trip(client *self);

#endif
