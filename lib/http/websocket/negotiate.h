/* The headers of the opening handshake. */
#ifndef PROACTOR_HTTP_WEBSOCKET_NEGOTIATE_H
#define PROACTOR_HTTP_WEBSOCKET_NEGOTIATE_H

#include <proactor/http.h>

enum {
    KEY_SIZE = 24,
    ANSWER_SIZE = 28
};

/* Whether `key` is 16 bytes in base64. */
bool pro__websocket_is_key(const char *key);

/* optional/answer.c. Writes the Sec-WebSocket-Accept for such a key, and a NUL. False if OpenSSL
 * fails. */
bool pro__websocket_answer_key(const char *key, char answer[ANSWER_SIZE + 1]);

/* As pro_websocket_options describes it. `host` and `allowed` may be NULL. */
bool pro__websocket_allows_origin(const char *origin, const char *host, const char *allowed);

/* Takes the first name off a comma-separated list. Its `data` is NULL if there is none. */
pro_http_text pro__websocket_next_protocol(const char **names);

/* Unlike most of HTTP's tokens, these names are case-sensitive. */
bool pro__websocket_lists_protocol(const char *names, pro_http_text wanted);

#endif
