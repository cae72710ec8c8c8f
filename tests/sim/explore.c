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

static pro_result read_for_ever(void *arg) {
    stuck_body(pro_fiber_loop(), arg);
    return pro_result_of_error(0);
}

static int stuck_group(void *count) {
    pro_group *group;
    pro_loop *loop;
    CHECK_OK(pro_group_create(&group, NULL, NULL));
    CHECK_OK(pro_loop_create(&loop, NULL, NULL));
    for (size_t i = 0; i < *(size_t *)count; i++)
        pro_async(loop, pro_group_fiber(group, i % 2, read_for_ever, NULL,
                                        &(pro_fiber_options){.name = i % 2 ? "odd" : "even"}));
    return pro_block_on(loop, pro_group_wait(group)).error;
}

static void deadlock_in_a_group(pro_sim *sim, void *count) {
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "group", stuck_group, count});
}

BARE_TEST(explore, a_deadlock_shows_every_loop_and_stays_short) {
    CHECK_ERROR(explore(deadlock_in_a_group, &(size_t){2}, (pro_sim_plan){0}).error, PRO_EDEADLOCK);
    CHECK_CONTAINS(report.text, "fiber \"even\" in ");
    CHECK_CONTAINS(report.text, "fiber \"odd\" in ");
    CHECK_CONTAINS(report.text, "op read on fd 6: ");
    explore(deadlock_in_a_group, &(size_t){60}, (pro_sim_plan){0});
    CHECK_CONTAINS(report.text, "\nand more, which the timeline has\nReplay it");
}

HOST(obedient) {
    CHECK_OK(pro_await(pro_signal(PRO_SIGTERM)));
    if (arg)
        pro_await(pro_never());
}

static void signal_at_random(pro_sim *sim, void *arg) {
    ADD_HOST(sim, obedient, .arg = arg);
    INJECT(sim, PRO_SIM_SIGNAL, .value = PRO_SIGTERM, .after = PRO_SECOND, .rate = 1);
}

BARE_TEST(explore, waiting_for_a_random_signal_is_no_deadlock) {
    CHECK_OK(explore(signal_at_random, NULL, (pro_sim_plan){0}).error);
}

static void stop_in_steps(pro_sim *sim, void *hangs) {
    pro_sim_host *host = ADD_HOST(sim, obedient, .arg = hangs);
    INJECT(sim, PRO_SIM_PAUSE, .after = PRO_SECOND, .duration = PRO_FOREVER);
    pro_sim_run_for(sim, 2 * PRO_SECOND);
    INJECT(sim, PRO_SIM_RECOVER, .host = host);
    INJECT(sim, PRO_SIM_SIGNAL, .value = PRO_SIGTERM);
    pro_sim_run(sim);
}

BARE_TEST(explore, shrinking_keeps_the_steps_that_let_the_hosts_finish) {
    pro_sim_outcome found = explore(stop_in_steps, "hangs", (pro_sim_plan){0});
    CHECK_ERROR(found.error, PRO_EDEADLOCK);
    CHECK_CONTAINS(report.text, "FAULT: signal");
    CHECK(!strstr(report.text, "FAULT: pause"));
    CHECK_OK(explore(stop_in_steps, NULL, (pro_sim_plan){.replay = found.replay}).error);
    pro_sim_outcome again = explore(stop_in_steps, "hangs", (pro_sim_plan){.replay = found.replay});
    CHECK(again.digest == found.digest);
}

static void object_at_exit(void *arg) {
    (void)arg;
    pro_sim_fail(pro_sim_current(), "something is left over");
}

HOST(objector) {
    CHECK_OK(pro_sim_at_exit(object_at_exit, NULL));
    pro_await(pro_never());
}

static void check_at_exit(pro_sim *sim, void *arg) {
    ADD_HOST(sim, objector, .arg = arg, .daemon = true);
    pro_sim_run_for(sim, PRO_SECOND);
    pro_sim_destroy(sim); /* ignored */
}

BARE_TEST(explore, an_exit_function_can_fail_the_world) {
    CHECK_ERROR(explore(check_at_exit, NULL, (pro_sim_plan){0}).error, PRO_ECHECK);
    CHECK_CONTAINS(report.text, "left over\nIts last events");
}

HOST(namer) {
    char name[] = {(char)('a' + ++*(int *)arg), '\0'};
    CHECK_OK(pro_await(pro_make_directory(NULL, name, 0777)));
}

static void name_by_count(pro_sim *sim, void *count) {
    ADD_HOST(sim, namer, .arg = count);
}

BARE_TEST(explore, the_digest_covers_paths) {
    CHECK_ERROR(explore(name_by_count, &(int){0}, (pro_sim_plan){.twice = true}).error,
                PRO_EDIVERGED);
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

static int quitter(void *arg) {
    (void)arg;
    return PRO_ENOENT;
}

static void add_quitter(pro_sim *sim, void *is_daemon) {
    ADD_HOST(sim, quitter, .daemon = *(bool *)is_daemon);
}

BARE_TEST(explore, a_scenario_that_would_run_no_host_is_refused) {
    CHECK_ERROR(explore(add_quitter, &(bool){true}, (pro_sim_plan){0}).error, PRO_EINVAL);
    CHECK_CONTAINS(report.text, "every host is a daemon");
}

BARE_TEST(explore, the_error_that_a_host_returns_is_named) {
    CHECK_ERROR(explore(add_quitter, &(bool){false}, (pro_sim_plan){0}).error, PRO_ECHECK);
    CHECK_CONTAINS(report.text, pro_strerror(PRO_ENOENT));
}

HOST(lazy) {
    pro_sim_log(pro_sim_current(), (*(int *)arg)++ ? "ready" : "sets up");
}

static void set_up_once(pro_sim *sim, void *count) {
    ADD_HOST(sim, lazy, .arg = count);
}

BARE_TEST(explore, a_difference_that_does_not_come_again_is_not_shown_as_two_equal_runs) {
    CHECK_ERROR(explore(set_up_once, &(int){0}, (pro_sim_plan){.twice = true}).error,
                PRO_EDIVERGED);
    CHECK_CONTAINS(report.text, "Two more runs were the same");
    CHECK(!strstr(report.text, "Another"));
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

HOST(storage_daemon) {
    store_body(loop, arg);
    pro_await(pro_never());
}

HOST(onlooker) {
    while (!((saver *)arg)->has_saved)
        pro_await(pro_sleep(MS));
}

static void save_in_a_daemon(pro_sim *sim, void *arg) {
    ((saver *)arg)->has_saved = false;
    pro_sim_add_host(sim, &(pro_sim_host_options){"store", storage_daemon, arg, .daemon = true});
    ADD_HOST(sim, onlooker, .arg = arg);
}

BARE_TEST(explore, a_daemon_loses_its_power_at_the_end_of_the_run_and_recovers) {
    pro_sim_plan plan = {.cut_power_of = "store"};
    CHECK_OK(explore(save_in_a_daemon, &(saver){.syncs_directory = true}, plan).error);
    CHECK_TEXT(explore(save_in_a_daemon, &(saver){0}, plan).message, "the file is lost");
}

static int crash(void *arg) {
    (void)arg;
    abort();
}

static void crash_at_seed_3(pro_sim *sim, void *runs) {
    if (++*(int *)runs == 4)
        ADD_HOST(sim, crash);
}

static const char *last_words_of(pro_sim_scenario *scenario) {
    const char *log = test_path("log");
    pid_t child = fork();
    if (child == 0 && freopen(log, "w", stderr))
        check_seeds(scenario, &(int){0}, 5);
    if (child == 0)
        _exit(0);
    int status;
    CHECK(waitpid(child, &status, 0) == child && status != 0);
    return contents_of(log);
}

BARE_TEST(explore, a_crash_names_the_seed) {
    CHECK_CONTAINS(last_words_of(crash_at_seed_3),
                   "on the host crash. Replay it with PROACTOR_SIM_REPLAY=3\n");
}

static int descend(int depth) { /* NOLINT(misc-no-recursion) */
    volatile int frame[64] = {depth};
    return depth < 1 << 20 ? descend(depth + 1) + frame[0] : 0;
}

HOST(recurser) {
    *(int *)arg = descend(0);
}

static void overflow_a_stack(pro_sim *sim, void *arg) {
    ADD_HOST(sim, recurser, .arg = arg);
}

BARE_TEST(explore, a_stack_overflow_names_the_seed) {
    CHECK_CONTAINS(last_words_of(overflow_a_stack), "on the host recurser. Replay it with");
}
