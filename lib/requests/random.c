#include "backend/backend.h"

#include <proactor/random.h>

int pro_random(void *data, size_t size) {
    if (!data && size)
        return PRO_EINVAL;
    return error_of_outcome(CURRENT_CALL(CALL_RANDOM, .data = data, .size = size));
}
