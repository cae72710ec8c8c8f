/* Arithmetic on instants. */
#ifndef PROACTOR_BASE_INSTANT_H
#define PROACTOR_BASE_INSTANT_H

#include <proactor/types.h>

/* `duration` after `instant`, without overflow. */
static inline pro_time time_after(pro_time instant, pro_time duration) {
    return duration > PRO_FOREVER - instant ? PRO_FOREVER : instant + duration;
}

#endif
