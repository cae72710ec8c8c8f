/* OpenSSL 3 asks a RAND_METHOD first, if one is set. Its successor, a provider, can be chosen only
 * before the first random number is drawn. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "sim/world.h"

#include <openssl/rand.h>

static const RAND_METHOD *previous;

static int give_bytes(unsigned char *bytes, int count) {
    if (!pro__sim_current_world)
        return previous->bytes(bytes, count);
    draw_bytes(&pro__sim_current_world->openssl_random, bytes, (size_t)count);
    return 1;
}

static void install(void) {
    static RAND_METHOD seeded;
    previous = RAND_get_rand_method();
    seeded = *previous;
    seeded.bytes = seeded.pseudorand = give_bytes;
    RAND_set_rand_method(&seeded);
}

void pro__sim_seed_openssl(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, install);
}
