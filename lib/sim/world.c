/* Creating a world, and running its events. */
#include "sim/world.h"
#include "sim/explore/replay.h"
#include "sim/host/host.h"
#include "sim/host/thread.h"
#include "sim/net/network.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

_Thread_local pro_sim *pro__sim_current_world;

/* For a daemon to check its disk after a power cut at a point, even if all other hosts have ended.
 */
#define RECOVERY_TIME PRO_SECOND

#define OR_DEFAULT(field, fallback) ((field) = (field) ? (field) : (fallback))

static bool is_latency(pro_time latency) {
    return latency >= 0 && latency <= 86400 * PRO_SECOND;
}

int pro_sim_create(pro_sim **sim, const pro_sim_options *options) {
    if (!sim)
        return PRO_EINVAL;
    *sim = NULL;
    pro_sim_options chosen = options ? *options : (pro_sim_options){0};
    if (!is_latency(chosen.latency) || !is_latency(chosen.disk_latency) || chosen.time_limit < 0)
        return PRO_EINVAL;
    const simulator_interface *library = pro_private_simulator_interface(PROACTOR_RELEASE);
    if (!library || pro__sim_current_thread)
        return PRO_ENOTSUP;
    OR_DEFAULT(chosen.latency, PRO_MILLISECOND);
    OR_DEFAULT(chosen.bandwidth, 125000000);
    OR_DEFAULT(chosen.disk_latency, 200 * PRO_MICROSECOND);
    OR_DEFAULT(chosen.time_limit, 3600 * PRO_SECOND);
    OR_DEFAULT(chosen.step_limit, 100000000);
    *sim = NEW(pro_sim);
    **sim = (pro_sim){.options = chosen,
                      .library = library,
                      .program_random = generator_for(chosen.seed, RANDOM_PROGRAM),
                      .openssl_random = generator_for(chosen.seed, RANDOM_OPENSSL)};
    pro__sim_seed_openssl();
    pro__sim_watch_for_crashes();
    return 0;
}

void pro_sim_destroy(pro_sim *sim) {
    if (!sim || sim->running || sim->is_explored || pro__sim_ending_process)
        return;
    for (size_t i = 0; i < sim->hosts.count; i++)
        pro__sim_host_stop(sim->hosts.items[i], true);
    pro__sim_datagrams_free(sim);
    pro__sim_faults_free(sim);
    for (size_t i = 0; i < sim->hosts.count; i++)
        pro__sim_host_free(sim->hosts.items[i]);
    pro__sim_stacks_free(sim);
    pro__sim_timeline_free(&sim->timeline);
    free(sim->hosts.items);
    free(sim->events.heap.items);
    free(sim);
}

static void fail(pro_sim *sim, int error, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

static void fail(pro_sim *sim, int error, const char *format, va_list arguments) {
    if (sim->error)
        return;
    sim->error = error;
    (void)vsnprintf(sim->message, sizeof sim->message, format ? format : "no reason", arguments);
    pro__sim_note(sim, pro__sim_current_host(), NOTE_EVENT, "FAILED: %s", sim->message);
}

void pro__sim_fail(pro_sim *sim, int error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fail(sim, error, format, arguments);
    va_end(arguments);
}

void pro_sim_fail(pro_sim *sim, const char *format, ...) {
    if (pro__sim_current_thread) /* whatever it says, since this thread never runs again */
        sim = pro__sim_current_world;
    if (!sim)
        return;
    va_list arguments;
    va_start(arguments, format);
    fail(sim, PRO_ECHECK, format, arguments);
    va_end(arguments);
    if (pro__sim_current_thread)
        pro__sim_thread_halt("failed");
}

static void step(pro_sim *sim) {
    pro_time due = events_next_due(&sim->events);
    sim->now = due > sim->now ? due : sim->now;
    event *next = pro__sim_events_pop(&sim->events);
    next->fire(next);
    if (++sim->steps >= sim->options.step_limit)
        pro__sim_fail(sim, PRO_ETIMEDOUT, "still running after the limit of %" PRIu64 " steps",
                      sim->options.step_limit);
}

static void run_until(pro_sim *sim, pro_time end) {
    sim->end = end;
    while (!sim->error && events_next_due(&sim->events) <= end)
        step(sim);
    if (!sim->error && end > sim->now)
        sim->now = end;
}

/* A daemon does not end, so the end of the run is its last point for a power cut. */
static void await_recovery(pro_sim *sim) {
    const power_point *point = &sim->power_point;
    pro_sim_host *host = point->host ? pro__sim_host_named(sim, point->host) : NULL;
    if (!host || !host->options.daemon || sim->error)
        return;
    if (host->process)
        pro__sim_pass_power_point(host);
    if (point->chosen && point->passed >= point->chosen)
        run_until(sim, point->cut_at + RECOVERY_TIME);
}

static void run_to_the_end(pro_sim *sim) {
    pro_time limit = (pro_time)least((uint64_t)sim->options.time_limit, CENTURY);
    sim->end = (pro_time)least((uint64_t)(sim->now + limit), CENTURY);
    while (!sim->error && (sim->hosts_awaited || pro__sim_script_goes_on(sim))) {
        if (!sim->events.foreground) {
            pro__sim_fail(sim, PRO_EDEADLOCK, "deadlock: every host waits, and nothing can happen");
        } else if (events_next_due(&sim->events) > sim->end) {
            sim->now = sim->end > sim->now ? sim->end : sim->now; /* for the ages in the report */
            pro__sim_fail(sim, PRO_ETIMEDOUT,
                          "not finished within the time limit of %" PRId64 " ms",
                          limit / PRO_MILLISECOND);
        } else {
            step(sim);
        }
    }
    await_recovery(sim);
}

/* An `end` of PRO_FOREVER is that of the hosts. */
static int run(pro_sim *sim, pro_time end) {
    if (sim->running || pro__sim_current_thread || pro__sim_ending_process)
        return PRO_ENESTED;
    pro_sim *outer = pro__sim_current_world;
    pro__sim_current_world = sim;
    sim->running = sim->has_run = true;
    if (end == PRO_FOREVER)
        run_to_the_end(sim);
    else
        run_until(sim, end);
    sim->running = false;
    pro__sim_current_world = outer;
    return sim->error;
}

int pro_sim_run(pro_sim *sim) {
    return sim ? run(sim, PRO_FOREVER) : PRO_EINVAL;
}

int pro_sim_run_for(pro_sim *sim, pro_time duration) {
    if (!sim)
        return PRO_EINVAL;
    if (duration >= 0 && duration <= CENTURY - sim->now)
        return run(sim, sim->now + duration);
    pro__sim_fail(sim, PRO_EINVAL, "cannot run for a negative time, or past a century");
    return PRO_EINVAL;
}

pro_sim *pro_sim_current(void) {
    return pro__sim_current_world;
}

pro_time pro_sim_now(const pro_sim *sim) {
    return sim ? sim->now : 0;
}

uint64_t pro_sim_random(pro_sim *sim, uint64_t bound) {
    if (!sim)
        return 0;
    return bound ? draw_below(&sim->program_random, bound) : draw(&sim->program_random);
}

void pro_sim_get_outcome(const pro_sim *sim, pro_sim_outcome *outcome) {
    if (outcome)
        *outcome = (pro_sim_outcome){.error = PRO_EINVAL};
    if (!sim || !outcome)
        return;
    *outcome = (pro_sim_outcome){.error = sim->error,
                                 .seed = sim->options.seed,
                                 .digest = sim->timeline.digest,
                                 .runs = 1,
                                 .calls = sim->calls,
                                 .faults = sim->faults.happened.count,
                                 .time = sim->now};
    memcpy(outcome->message, sim->message, sizeof outcome->message);
    pro__sim_replay_describe(sim, outcome->replay, sizeof outcome->replay);
}
