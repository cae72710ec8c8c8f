/* SHA-1 (RFC 3174), since the library builds without OpenSSL. The handshake uses it only to show
 * that the server speaks WebSocket, so nothing rests on its strength. */
#ifndef PROACTOR_HTTP_WEBSOCKET_SHA1_H
#define PROACTOR_HTTP_WEBSOCKET_SHA1_H

#include <stddef.h>
#include <stdint.h>

enum {
    SHA1_SIZE = 20
};

void pro__sha1(const char *data, size_t size, uint8_t digest[SHA1_SIZE]);

#endif
