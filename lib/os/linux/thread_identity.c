/* Threads as the kernel and its tools know them. */
#include "os/posix/posix.h"
#include "os/substitute.h"
#include "os/system.h"

#include <stdio.h>
#include <sys/syscall.h>

uint64_t pro__os_thread_id(void) {
    if (os_is_simulated())
        return pro__os_substitute->thread_id();
    static _Thread_local uint64_t cached;
    if (!cached)
        cached = (uint64_t)syscall(SYS_gettid);
    return cached;
}

/* Linux refuses a longer name rather than cutting it. */
void pro__posix_name_thread(pthread_t thread, const char *name) {
    char cut[16];
    snprintf(cut, sizeof cut, "%s", name);
    pthread_setname_np(thread, cut);
}
