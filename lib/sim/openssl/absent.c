#include "sim/world.h"

void pro__sim_seed_openssl(void) {
}
