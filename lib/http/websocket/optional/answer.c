/* The answer to a client's key, with OpenSSL's SHA-1 and base64. */
#include "websocket/negotiate.h"

#include <openssl/evp.h>
#include <openssl/sha.h>
#include <string.h>

#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

bool pro__websocket_answer_key(const char *key, char answer[ANSWER_SIZE + 1]) {
    unsigned char joined[KEY_SIZE + sizeof KEY_SUFFIX], digest[SHA_DIGEST_LENGTH];
    memcpy(joined, key, KEY_SIZE);
    memcpy(joined + KEY_SIZE, KEY_SUFFIX, sizeof KEY_SUFFIX);
    return SHA1(joined, sizeof joined - 1, digest) &&
           EVP_EncodeBlock((unsigned char *)answer, digest, sizeof digest) == ANSWER_SIZE;
}
