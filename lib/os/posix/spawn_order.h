/* The order among this process's calls of posix_spawn. */
#ifndef PROACTOR_OS_POSIX_SPAWN_ORDER_H
#define PROACTOR_OS_POSIX_SPAWN_ORDER_H

#include <proactor/types.h>

typedef struct spawn_turn {
    struct spawn_turn *older;
    uint64_t number;
    pro_time began;
} spawn_turn;

/* Blocks until no earlier spawn holds a descriptor that is closed by now. Returns 0 or an errno. */
int pro__posix_spawn_begin(spawn_turn *turn);
void pro__posix_spawn_end(spawn_turn *turn);

#endif
