/* A new child has a copy of every descriptor until just before its exec. A file that the program
 * has closed may thus still be open for writing, and running it would give ETXTBSY. So a spawn
 * first waits for those that are under way when it arrives. Spawns that waited together run
 * together. */
#include "os/posix/spawn_order.h"
#include "os/system.h"

#include <time.h>

/* One that takes longer is waiting for a disk, and has closed its copies. */
#define SPAWN_PATIENCE PRO_SECOND

/* Descriptors belong to the process, so this cannot be a loop's own. */
static struct {
    pthread_mutex_t mutex;
    pthread_cond_t one_ended;
    spawn_turn *newest;
    uint64_t begun;
} spawns = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

/* The threads that used the state do not exist in a forked child. */
static void reset_in_child(void) {
    pthread_mutex_init(&spawns.mutex, NULL);
    pthread_cond_init(&spawns.one_ended, NULL);
    spawns.newest = NULL;
}

static int fork_hook_error;

static void add_fork_hook(void) {
    fork_hook_error = pthread_atfork(NULL, NULL, reset_in_child);
}

/* How much longer to wait for the spawns up to number `last`. */
static pro_time time_to_wait(uint64_t last) {
    for (const spawn_turn *each = spawns.newest; each; each = each->older)
        if (each->number <= last)
            return each->began + SPAWN_PATIENCE - pro__os_now();
    return 0;
}

static void wait_at_most(pro_time duration) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    pro_time end = now.tv_sec * PRO_SECOND + now.tv_nsec + duration;
    struct timespec deadline = {.tv_sec = end / PRO_SECOND, .tv_nsec = end % PRO_SECOND};
    pthread_cond_timedwait(&spawns.one_ended, &spawns.mutex, &deadline);
}

int pro__posix_spawn_begin(spawn_turn *turn) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_hook);
    if (fork_hook_error)
        return fork_hook_error;
    pthread_mutex_lock(&spawns.mutex);
    uint64_t last = spawns.begun;
    for (pro_time left; (left = time_to_wait(last)) > 0;)
        wait_at_most(left);
    *turn = (spawn_turn){.older = spawns.newest, .number = ++spawns.begun, .began = pro__os_now()};
    spawns.newest = turn;
    pthread_mutex_unlock(&spawns.mutex);
    return 0;
}

void pro__posix_spawn_end(spawn_turn *turn) {
    pthread_mutex_lock(&spawns.mutex);
    spawn_turn **link = &spawns.newest;
    while (*link != turn)
        link = &(*link)->older;
    *link = turn->older;
    pthread_cond_broadcast(&spawns.one_ended);
    pthread_mutex_unlock(&spawns.mutex);
}
