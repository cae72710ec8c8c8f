#include "remote.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The load sends one when it is ready, and one for each byte that asks it for a round. */
typedef struct answer {
    bool succeeded;
    echo_totals totals;
    char note[NOTE_SIZE];
} answer;

static _Noreturn void obey(int line, entrant *owner, const load_kind *kind, const int ports[2]) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    answer reply = {.succeeded = kind->open(owner, ports)};
    for (;;) {
        char order;
        memcpy(reply.note, owner->note, sizeof reply.note);
        if (send(line, &reply, sizeof reply, MSG_NOSIGNAL) < 0 ||
            TEMP_FAILURE_RETRY(recv(line, &order, 1, 0)) != 1)
            _exit(EXIT_SUCCESS);
        reply.succeeded = kind->run(owner, &reply.totals);
    }
}

static bool await_answer(const remote_load *self, entrant *owner, echo_totals *totals) {
    answer reply = {.note = "the client died"};
    (void)TEMP_FAILURE_RETRY(recv(self->line, &reply, sizeof reply, 0));
    *totals = reply.totals;
    if (!reply.succeeded)
        explain(owner, OUTCOME_FAILED, "%s", reply.note);
    return reply.succeeded;
}

bool remote_load_start(remote_load *self, entrant *owner, const load_kind *kind,
                       const int ports[2]) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        explain(owner, OUTCOME_FAILED, "socketpair: %s", strerror(errno));
        return false;
    }
    fflush(NULL);
    *self = (remote_load){.pid = fork(), .line = ends[0]};
    if (self->pid == 0)
        obey(ends[1], owner, kind, ports);
    if (self->pid < 0)
        explain(owner, OUTCOME_FAILED, "fork: %s", strerror(errno));
    close(ends[1]);
    return self->pid > 0 && await_answer(self, owner, &(echo_totals){0});
}

bool remote_load_run(remote_load *self, entrant *owner, echo_totals *totals) {
    send(self->line, "", 1, MSG_NOSIGNAL); /* if this fails, so does the wait */
    return await_answer(self, owner, totals);
}

void remote_load_stop(remote_load *self) {
    if (self->pid > 0) {
        kill(self->pid, SIGKILL);
        waitpid(self->pid, NULL, 0);
    }
    if (self->pid)
        close(self->line);
    *self = (remote_load){0};
}
