/* Trying seeds, and what is said of a failure. */
#include "support/simulation.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static collected_text report;

static pro_sim_outcome explore(pro_sim_scenario *scenario, void *arg, pro_sim_plan plan) {
    pro_sim_outcome outcome;
    report.size = 0;
    report.text[0] = '\0';
    plan.report = collect_text;
    plan.report_arg = &report;
    plan.folder = plan.folder ? plan.folder : "";
    int error = pro_sim_explore(scenario, arg, &plan, &outcome);
    CHECK_ERROR(outcome.error, error);
    return outcome;
}

static const char *contents_of(const char *path) {
    char *text = test_alloc(1 << 20);
    FILE *file = fopen(path, "re");
    CHECK(file && fread(text, 1, (1 << 20) - 1, file) > 0 && fclose(file) == 0);
    return text;
}

/* It takes a failed write for a success, and shrugs off every other fault. */
HOST(careless) {
    pro_handle *file = await_handle(pro_open("f", PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666));
    for (int i = 0; i < 100; i++)
        pro_await(pro_write(file, "x", 1));
    pro_file_info info;
    CHECK_OK(pro_await(pro_stat("f", &info)));
    if (info.size != 100)
        pro_sim_fail(pro_sim_current(), "only %d bytes", (int)info.size);
}

static void many_faults(pro_sim *sim, void *arg) {
    ADD_HOST(sim, careless, .arg = arg);
    INJECT(sim, PRO_SIM_SLOW_DISK, .rate = 0.3, .duration = MS);
    INJECT(sim, PRO_SIM_WRITE_ERROR, .rate = 0.001);
}

BARE_TEST(explore, a_failure_is_shrunk_written_down_and_replayed) {
    pro_sim_outcome found =
        explore(many_faults, NULL, (pro_sim_plan){.seeds = 200, .folder = test_path(".")});
    CHECK_ERROR(found.error, PRO_ECHECK);
    CHECK(found.runs == found.seed + 1 && found.faults == 1);
    char text[400];
    (void)snprintf(text, sizeof text, "Replay it with PROACTOR_SIM_REPLAY=%d:2.1\n",
                   (int)found.seed);
    CHECK_CONTAINS(report.text, text);
    CHECK_CONTAINS(report.text, "failed: only 99 bytes\nIt needs 1 of its ");
    CHECK_CONTAINS(report.text, "careless   FAULT: failed write\n");
    (void)snprintf(text, sizeof text, "sim-%d.timeline.txt", (int)found.seed);
    CHECK_CONTAINS(contents_of(test_path(text)), "careless   open f = fd 4\n");
    (void)snprintf(text, sizeof text, "sim-%d.trace.json", (int)found.seed);
    CHECK_CONTAINS(contents_of(test_path(text)), "\"traceEvents\"");

    setenv("PROACTOR_SIM_REPLAY", found.replay, 1);
    pro_sim_outcome again = explore(many_faults, NULL, (pro_sim_plan){.seeds = 200});
    CHECK(again.runs == 1 && again.digest == found.digest);
}

BARE_TEST(explore, a_plan_that_makes_no_sense_is_refused) {
    const char *replays[] = {"x", "1:", "1:2", "1:2.1,", "1@0.0", "1@2.0", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(replays); i++)
        CHECK_ERROR(explore(many_faults, NULL, (pro_sim_plan){.replay = replays[i]}).error,
                    i == 1 ? 0 : PRO_EINVAL);
    CHECK_ERROR(explore(NULL, NULL, (pro_sim_plan){0}).error, PRO_EINVAL);
    CHECK_ERROR(explore(many_faults, NULL, (pro_sim_plan){.cut_power_of = "nobody"}).error,
                PRO_EINVAL);
    CHECK_CONTAINS(report.text, "no such host");
}

HOST(stuck) {
    char byte;
    pro_handle *reader, *writer;
    CHECK_OK(pro_pipe(loop, &reader, &writer));
    pro_await(pro_read(reader, &byte, 1));
}

static void deadlock(pro_sim *sim, void *arg) {
    ADD_HOST(sim, stuck, .arg = arg);
    INJECT(sim, PRO_SIM_PARTITION, .rate = 1e-3);
}

BARE_TEST(explore, a_deadlock_lists_what_waits) {
    CHECK_ERROR(explore(deadlock, NULL, (pro_sim_plan){0}).error, PRO_EDEADLOCK);
    const char *waits =
        strstr(report.text, "What still waits:\nstuck:\nthread main waits in its loop");
    CHECK_CONTAINS(waits, "read");
    CHECK_CONTAINS(waits, "fiber");
}

HOST(forgetful) {
    pro_sim_log(pro_sim_current(), "the same");
    pro_sim_log(pro_sim_current(), "run %d", ++*(int *)arg);
}

static void keep_a_count(pro_sim *sim, void *count) {
    ADD_HOST(sim, forgetful, .arg = count);
}

BARE_TEST(explore, running_twice_shows_where_code_is_not_deterministic) {
    int count = 0;
    CHECK_ERROR(explore(keep_a_count, &count, (pro_sim_plan){.twice = true}).error, PRO_EDIVERGED);
    CHECK_CONTAINS(report.text, "differ at event 3");
    CHECK_CONTAINS(report.text, "forgetful  run 4\n");
}

static pro_result race(void *arg) {
    pro_file_info info;
    pro_await(pro_stat(".", &info));
    char *order = arg;
    order[strlen(order)] = *pro_fiber_name(pro_fiber_self());
    return pro_result_of_error(0);
}

HOST(racer) {
    char order[4] = "";
    pro_request all[] = {pro_fiber_run(race, order, &(pro_fiber_options){.name = "a"}),
                         pro_fiber_run(race, order, &(pro_fiber_options){.name = "b"}),
                         pro_fiber_run(race, order, &(pro_fiber_options){.name = "c"})};
    CHECK_OK(pro_await(pro_all(all, NULL, 3)));
    *(unsigned *)arg |= 1U << ((order[0] - 'a') * 3 + order[1] - 'a');
}

static void three_racers(pro_sim *sim, void *orders) {
    ADD_HOST(sim, racer, .arg = orders);
}

BARE_TEST(explore, seeds_try_every_order) {
    unsigned orders = 0;
    check_seeds(three_racers, &orders, 60);
    CHECK_EQ(__builtin_popcount(orders), 6);
}

typedef struct saver {
    bool syncs_directory;
    bool has_saved;
} saver;

HOST(store) {
    saver *self = arg;
    pro_file_info info;
    if (self->has_saved && (pro_await(pro_stat("f", &info)).error || info.size != 3))
        pro_sim_fail(pro_sim_current(), "the file is lost");
    pro_handle *file = await_handle(pro_open("f", PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666));
    CHECK_OK(pro_await(pro_write_with(pro_write_at(file, "abc", 3, 0), PRO_WRITE_SYNC)));
    if (self->syncs_directory)
        CHECK_OK(pro_await(pro_sync_directory(NULL, ".")));
    self->has_saved = true;
}

static void save_once(pro_sim *sim, void *arg) {
    ((saver *)arg)->has_saved = false;
    ADD_HOST(sim, store, .arg = arg);
}

BARE_TEST(explore, the_power_is_cut_at_every_point) {
    pro_sim_plan plan = {.cut_power_of = "store"};
    pro_sim_outcome sound = explore(save_once, &(saver){.syncs_directory = true}, plan);
    CHECK_OK(sound.error);
    CHECK_EQ(sound.runs, 1 + 5 * 4); /* the open, the write, two syncs and the end */
    pro_sim_outcome found = explore(save_once, &(saver){0}, plan);
    CHECK_TEXT(found.replay, "0@4.0");
    plan.replay = found.replay;
    CHECK_TEXT(explore(save_once, &(saver){0}, plan).message, "the file is lost");
}

static int crash(void *arg) {
    (void)arg;
    abort();
}

static void crash_at_seed_3(pro_sim *sim, void *runs) {
    if (++*(int *)runs == 4)
        ADD_HOST(sim, crash);
}

BARE_TEST(explore, a_crash_names_the_seed) {
    const char *log = test_path("log");
    pid_t child = fork();
    if (child == 0 && freopen(log, "w", stderr))
        check_seeds(crash_at_seed_3, &(int){0}, 5);
    if (child == 0)
        _exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status != 0);
    CHECK_CONTAINS(contents_of(log), "on the host crash. Replay it with PROACTOR_SIM_REPLAY=3\n");
}
