/* An idle server, as the scheduler sees it. */
#include "support/posix.h"

#include <stdio.h>
#include <stdlib.h>

#define WATCHED_TIME (200 * PRO_MILLISECOND)

/* How often this thread has gone to sleep. Being preempted does not count. */
static long sleeps_so_far(void) {
    static const char label[] = "voluntary_ctxt_switches:";
    FILE *status = fopen("/proc/thread-self/status", "re");
    if (!status)
        SKIP("/proc is not mounted");
    long count = -1;
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, label, strlen(label)) == 0)
            count = strtol(line + strlen(label), NULL, 10);
    fclose(status);
    CHECK_GE(count, 0);
    return count;
}

/* A tick inside the kernel's wait, or the library's, would not show as a turn. */
TEST(asleep, an_idle_server_sleeps_in_one_piece) {
    start(loop, pro_accept_each(tcp_listener(loop)));
    settle(loop);
    long before = sleeps_so_far();
    for (pro_time end = pro_now() + WATCHED_TIME, now; (now = pro_now()) < end;)
        CHECK_OK(pro_loop_run_once(loop, end - now));
    CHECK_LE(sleeps_so_far() - before, 8);
}
