/* POSIX gives a thread neither a number nor a name. */
#include "os/posix/posix.h"
#include "os/substitute.h"
#include "os/system.h"

uint64_t pro__os_thread_id(void) {
    if (os_is_simulated())
        return pro__os_substitute->thread_id();
    static _Atomic uint64_t latest;
    static _Thread_local uint64_t own;
    if (!own)
        own = ++latest;
    return own;
}

void pro__posix_name_thread(pthread_t thread, const char *name) {
    (void)thread, (void)name;
}
