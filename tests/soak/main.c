/* A soak runs in rounds. In each, all kinds of client come and go, and then more connections arrive
 * at once than the server has descriptors for. When they have left, it is measured. */
#include "soak.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef SOAK_SANITIZED
#define MEMORY_IS_JUDGED false /* a sanitizer holds on to what is freed */
#else
#define MEMORY_IS_JUDGED true
#endif

enum {
    ROUNDS_MIN = 2,
    TIMEOUTS_PER_ROUND = 3,
    PARTS = 10,
    /* How far memory may rise after half time. Caches keep their high-water marks, so a rare burst
     * can still add a batch of pool buffers, or a page to each cached stack. */
    GROWTH_KIB = 1024,
    SHORT_RUN_GROWTH_KIB = 4096,
    SHORT_RUN_SECONDS = 120
};

typedef struct trial {
    soak run;
    int server;
    int descriptor_cap;
    pro_time duration;

    int rounds;
    int idle_sockets; /* with only the resident connected */
    int most_descriptors;
    long peak_kib[PARTS]; /* by the end of each part of the run */
} trial;

static void join(pro_scope *scope, const trial *self) {
    pro_result result = pro_await(pro_scope_join(scope));
    if (result.error)
        errx(1, "%s: a client could not finish: %s", self->run.name, pro_result_message(result));
}

static void send_clients(pro_scope *scope, trial *self) {
    self->run.round_end = pro_now() + TIMEOUTS_PER_ROUND * self->run.timeout;
    for (client_kind *kind = client_kinds; kind->name; kind++) {
        kind->run = &self->run;
        for (int i = 0; i < kind->at_once; i++)
            pro_fork(scope, pro_fiber_run(run_client, kind, NULL), NULL);
    }
    join(scope, self);
}

static void send_crowd(pro_scope *scope, trial *self) {
    for (int i = 0; i < self->descriptor_cap; i++)
        pro_fork(scope, pro_timeout(pro_fiber_run(run_bystander, &self->run, NULL), PATIENCE),
                 NULL);
    pro_await(pro_sleep(self->run.timeout / 8));
    int held = usage_of(self->server).descriptors;
    if (held > self->most_descriptors)
        self->most_descriptors = held;
    join(scope, self);
}

static usage wait_until_idle(const trial *self) {
    pro_time deadline = pro_now() + PATIENCE;
    usage now;
    while ((now = usage_of(self->server)).sockets > self->idle_sockets) {
        if (pro_now() > deadline)
            errx(1, "%s: holds %d sockets after its clients have left, not %d", self->run.name,
                 now.sockets, self->idle_sockets);
        pro_await(pro_sleep(20 * PRO_MILLISECOND));
    }
    return now;
}

static bool every_kind_got_through(void) {
    const client_kind *kind = client_kinds;
    while (kind->name && kind->visits)
        kind++;
    return !kind->name;
}

static pro_result run_rounds(void *arg) {
    trial *self = arg;
    pro_scope *scope;
    int error = pro_scope_create(pro_fiber_loop(), NULL, &scope);
    if (!error)
        error = pro_spawn(pro_fiber_loop(), run_resident, &self->run,
                          &(pro_fiber_options){.background = true}, NULL);
    pro_time start = pro_now();
    while (!error && (self->rounds < ROUNDS_MIN || pro_now() - start < self->duration ||
                      !every_kind_got_through())) {
        if (pro_now() - start > self->duration + PATIENCE)
            errx(1, "%s: one kind of client never got through", self->run.name);
        send_clients(scope, self);
        send_crowd(scope, self);
        long kib = wait_until_idle(self).memory_kib;
        pro_time part = self->rounds++ ? (pro_now() - start) * PARTS / self->duration : 0;
        for (pro_time i = part < PARTS ? part : PARTS - 1; i < PARTS; i++)
            if (kib > self->peak_kib[i])
                self->peak_kib[i] = kib;
    }
    return (pro_result){.error = error};
}

static void report(const trial *self, double seconds) {
    const soak *run = &self->run;
    printf("%s: %.0f s, %d rounds, %" PRIu64 " exchanges, %.1f MB checked, none wrong\n  clients:",
           run->name, seconds, self->rounds, run->exchanges, (double)run->bytes_checked / 1e6);
    for (const client_kind *kind = client_kinds; kind->name; kind++)
        printf(" %" PRIu64 " %s,", kind->visits, kind->name);
    printf(" %d in crowds, %" PRIu64 " late\n", self->rounds * self->descriptor_cap, run->late);
    printf("  peak KiB by each tenth of the run:");
    for (int i = 0; i < PARTS; i++)
        printf(" %ld", self->peak_kib[i]);
    puts(MEMORY_IS_JUDGED ? "" : " (skipped: not judged under a sanitizer)");
    usage end = usage_of(self->server);
    printf("  descriptors: %d of %d in a crowd, %d at the end\n", self->most_descriptors,
           self->descriptor_cap, end.descriptors);
    printf("  CPU: server %.1f%% of a core, clients %.1f%%\n", 100 * end.cpu_seconds / seconds,
           100 * usage_of(getpid()).cpu_seconds / seconds);
}

static int number(const char *text) {
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > INT32_MAX)
        errx(2, "'%s' is not a positive number", text);
    return (int)value;
}

int main(int argc, char **argv) {
    if (argc != 7)
        errx(2, "expected http|https|proxy PORT PID DESCRIPTOR_CAP TIMEOUT_MS SECONDS");
    trial self = {.run = {.name = argv[1],
                          .speaks_http = strcmp(argv[1], "proxy") != 0,
                          .timeout = number(argv[5]) * PRO_MILLISECOND},
                  .server = number(argv[3]),
                  .descriptor_cap = number(argv[4]),
                  .duration = number(argv[6]) * PRO_SECOND};
    pro_address_parse(&self.run.address, "127.0.0.1:0");
    pro_address_set_port(&self.run.address, (uint16_t)number(argv[2]));
    self.idle_sockets = usage_of(self.server).sockets + (self.run.speaks_http ? 1 : 2);

    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why) ||
        (strcmp(argv[1], "https") == 0 &&
         pro_tls_client_config(&self.run.tls, &(pro_tls_options){.trust_file = "cert.pem"}, &why)))
        errx(1, "%s", why.text);
    pro_result payload = pro_block_on(loop, pro_read_file("payload", 0));
    if (payload.error || payload.bytes < VAST)
        errx(1, "needs a file 'payload' of %d bytes", VAST);
    self.run.payload = payload.pointer;

    pro_time start = pro_now();
    pro_result result = pro_block_on(loop, pro_fiber_run(run_rounds, &self, NULL));
    if (result.error)
        errx(1, "%s: %s", self.run.name, pro_result_message(result));
    report(&self, (double)(pro_now() - start) / (double)PRO_SECOND);
    pro_loop_destroy(loop);
    pro_result_release(&payload);
    pro_tls_config_release(self.run.tls);

    long growth = self.peak_kib[PARTS - 1] - self.peak_kib[PARTS / 2 - 1];
    bool is_short = self.duration < SHORT_RUN_SECONDS * PRO_SECOND;
    if (MEMORY_IS_JUDGED && growth > (is_short ? SHORT_RUN_GROWTH_KIB : GROWTH_KIB))
        errx(1, "%s: memory grew by %ld KiB after half time", self.run.name, growth);
    return 0;
}
