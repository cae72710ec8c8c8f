/* For a build without wslay or OpenSSL. The handshake is refused, so the rest is never called. */
#include "websocket/framer.h"
#include "websocket/negotiate.h"

bool pro__framer_is_built(void) {
    return false;
}

bool pro__websocket_answer_key(const char *key, char answer[ANSWER_SIZE + 1]) {
    (void)key;
    answer[0] = '\0';
    return false;
}

framer *pro__framer_take(pro_loop *loop) {
    (void)loop;
    return NULL;
}

void pro__framer_give(pro_loop *loop, framer *self) {
    (void)loop, (void)self;
}

int pro__framer_next(framer *self, pro_http_text *input, frame_piece *piece) {
    (void)self, (void)input, (void)piece;
    return PRO_ENOTSUP;
}

bool pro__framer_is_empty(const framer *self) {
    (void)self;
    return true;
}
