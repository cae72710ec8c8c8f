/* Hosts: their clocks, threads, streams and signals, and how they end. */
#include "support/simulation.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define DAY (86400 * PRO_SECOND)

HOST(sleeper) {
    pro_time began = pro_now();
    CHECK_OK(pro_await(pro_sleep(30 * DAY)));
    CHECK_GE(pro_now() - began, 30 * DAY);
    CHECK_TEXT(pro_loop_describe(loop).backend, "sim");
}

BARE_TEST(hosts, a_month_of_sleep_takes_no_real_time) {
    pro_sim *sim = test_world((pro_sim_options){.time_limit = 31 * DAY});
    ADD_HOST(sim, sleeper);
    CHECK_OK(pro_sim_run(sim));
    CHECK_GE(pro_sim_now(sim), 30 * DAY);
    CHECK_LE(pro_sim_now(sim), 30 * DAY + PRO_SECOND);
}

BARE_TEST(hosts, the_time_limit_ends_a_run) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, sleeper);
    CHECK_ERROR(pro_sim_run(sim), PRO_ETIMEDOUT);
    CHECK_EQ(pro_sim_now(sim), 3600 * PRO_SECOND);
}

HOST(spinner) {
    for (;;)
        pro_yield();
}

BARE_TEST(hosts, the_step_limit_ends_a_busy_loop) {
    pro_sim *sim = test_world((pro_sim_options){.step_limit = 1000});
    ADD_HOST(sim, spinner);
    CHECK_ERROR(pro_sim_run(sim), PRO_ETIMEDOUT);
}

static pro_result work_until_stopped(pro_job *job, void *arg) {
    (void)arg;
    for (int round = 0; round < 10000000; round++)
        if (pro_job_stopping(job))
            return pro_result_of_error(PRO_ECANCELED);
    return pro_result_of_error(0);
}

HOST(employer) {
    CHECK_ERROR(pro_await(pro_timeout(pro_work(work_until_stopped, NULL), 5 * MS)), PRO_ETIMEDOUT);
}

BARE_TEST(hosts, a_job_that_only_computes_sees_its_deadline) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, employer);
    CHECK_OK(pro_sim_run(sim));
}

HOST(timekeeper) {
    pro_time *calendar = arg;
    calendar[0] = pro_calendar_now();
    CHECK_OK(pro_await(pro_sleep(110 * PRO_SECOND)));
    calendar[1] = pro_calendar_now();
}

BARE_TEST(hosts, clocks_differ_drift_and_jump) {
    pro_time calendar[2];
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, timekeeper, .arg = calendar, .clock_offset = DAY, .clock_drift = 100000);
    INJECT(sim, PRO_SIM_CLOCK_JUMP, .after = PRO_SECOND, .value = -200 * PRO_SECOND);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(pro_sim_now(sim) / PRO_SECOND, 100);
    CHECK_EQ(calendar[0] / PRO_SECOND, 1893456000 + 86400);
    CHECK_EQ(calendar[1] / PRO_SECOND - calendar[0] / PRO_SECOND, -90);
}

HOST(shouter) {
    pro_handle *input, *output;
    CHECK_OK(pro_adopt(loop, 0, 0, &input));
    CHECK_OK(pro_adopt(loop, 1, 0, &output));
    char text[16];
    CHECK_ERROR(pro_await(pro_read_exactly(input, text, sizeof text)), PRO_EOF);
    CHECK_OK(pro_await(pro_write(output, text, 5)));
    CHECK_OK(pro_await(pro_write(output, "!", 1)));
}

BARE_TEST(hosts, standard_streams_are_simulated) {
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *host = ADD_HOST(sim, shouter, .input = "hello", .input_size = 5);
    CHECK_OK(pro_sim_run(sim));
    CHECK_TEXT(pro_sim_output(host, 1, NULL), "hello!");
    CHECK_TEXT(pro_sim_output(host, 2, NULL), "");
}

HOST(listener) {
    pro_result arrived = pro_await(pro_signal(PRO_SIGHUP));
    CHECK_OK(arrived);
    *(pro_time *)arg = world_time();
    pro_await(pro_sleep(DAY));
}

BARE_TEST(hosts, a_signal_arrives_or_kills) {
    pro_time heard = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, listener, .arg = &heard);
    INJECT(sim, PRO_SIM_SIGNAL, .after = PRO_SECOND, .value = PRO_SIGHUP);
    INJECT(sim, PRO_SIM_SIGNAL, .after = 2 * PRO_SECOND, .value = PRO_SIGTERM);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(heard / MS, 1000);
    CHECK_EQ(pro_sim_now(sim), 2 * PRO_SECOND);
}

typedef struct life {
    unsigned starts;
    unsigned exits;
    unsigned ticks;
} life;

static void count_exit(void *arg) {
    ((life *)arg)->exits++;
}

HOST(ticker) {
    life *own = arg;
    own->starts++;
    CHECK_OK(pro_sim_at_exit(count_exit, own));
    for (;; own->ticks++)
        CHECK_OK(pro_await(pro_sleep(100 * MS)));
}

BARE_TEST(hosts, a_killed_host_runs_nothing_until_it_restarts) {
    life own = {0};
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, ticker, .arg = &own);
    INJECT(sim, PRO_SIM_KILL, .after = 550 * MS, .duration = 10 * PRO_SECOND);
    CHECK_OK(pro_sim_run_for(sim, 10 * PRO_SECOND));
    CHECK(own.starts == 1 && own.exits == 1 && own.ticks == 5);
    CHECK_OK(pro_sim_run_for(sim, PRO_SECOND));
    CHECK(own.starts == 2 && own.exits == 1 && own.ticks == 9);
    INJECT(sim, PRO_SIM_POWER_CUT, .duration = PRO_FOREVER);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(own.exits, 2);
}

HOST(napper) {
    life *own = arg;
    own->starts++;
    CHECK_OK(pro_await(pro_sleep(2 * PRO_SECOND)));
    own->exits++;
}

BARE_TEST(hosts, a_run_waits_for_a_scripted_recovery) {
    life own = {0};
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *host = ADD_HOST(sim, napper, .arg = &own);
    INJECT(sim, PRO_SIM_POWER_CUT, .after = PRO_SECOND, .duration = PRO_FOREVER);
    INJECT(sim, PRO_SIM_RECOVER, .host = host, .after = 5 * PRO_SECOND);
    INJECT(sim, PRO_SIM_KILL, .after = 60 * PRO_SECOND);
    CHECK_OK(pro_sim_run(sim));
    CHECK(own.starts == 2 && own.exits == 1);
    CHECK_EQ(pro_sim_now(sim) / PRO_SECOND, 7);
}

BARE_TEST(hosts, faults_reach_a_host_that_has_ended) {
    life own = {0};
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *host = ADD_HOST(sim, napper, .arg = &own);
    CHECK_OK(pro_sim_run(sim));
    INJECT(sim, PRO_SIM_POWER_CUT);
    CHECK_OK(pro_sim_run(sim));
    pro_sim_outcome outcome;
    pro_sim_get_outcome(sim, &outcome);
    CHECK(outcome.faults == 1 && own.starts == 1);
    INJECT(sim, PRO_SIM_RECOVER, .host = host);
    CHECK_OK(pro_sim_run(sim));
    CHECK(own.starts == 2 && own.exits == 2);
}

BARE_TEST(hosts, a_paused_host_goes_on_where_it_was) {
    static life own; /* its exit function runs after the test */
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *host = ADD_HOST(sim, ticker, .arg = &own);
    INJECT(sim, PRO_SIM_PAUSE, .after = 250 * MS, .duration = PRO_FOREVER);
    CHECK_OK(pro_sim_run_for(sim, DAY));
    CHECK_EQ(own.ticks, 2);
    INJECT(sim, PRO_SIM_RECOVER, .host = host);
    CHECK_OK(pro_sim_run_for(sim, 50 * MS));
    CHECK(own.starts == 1 && own.ticks == 3);
}

static int echo(pro_handle *socket, void *arg) {
    (void)arg;
    for (;;) {
        pro_result result = pro_await(pro_recv(socket));
        if (!result.error)
            result = pro_await(pro_send(socket, result.buffer));
        if (result.error)
            return result.error;
    }
}

static int server(void *arg) {
    pro_group *group;
    pro_address address;
    CHECK_OK(pro_address_parse(&address, "0.0.0.0:7"));
    CHECK_OK(pro_group_create(&group, NULL, NULL));
    CHECK_EQ(pro_group_size(group), 3);
    CHECK_OK(pro_group_serve(group, &address, echo, arg, NULL, NULL));
    return pro_group_join(group);
}

static pro_result square(pro_job *job, void *arg) {
    (void)job;
    return pro_result_of_number(*(int *)arg * *(int *)arg);
}

HOST(client) {
    for (int i = 0; i < 30; i++) {
        char reply[4];
        pro_result made = pro_await(pro_timeout(pro_connect_host("server:7", NULL), 50 * MS));
        if (!made.error && !pro_await(pro_write(made.handle, "ping", 4)).error)
            *(unsigned *)arg +=
                !pro_await(pro_timeout(pro_read_exactly(made.handle, reply, 4), 50 * MS)).error;
        pro_result_release(&made);
        CHECK_EQ(pro_await(pro_work(square, &i)).number, i * i);
        CHECK_OK(pro_await(pro_write_file("notes", &i, sizeof i)));
    }
}

static void busy_hosts(pro_sim *sim, void *answers) {
    ADD_HOST(sim, server, .cpus = 3, .daemon = true);
    ADD_HOST(sim, client, .arg = answers);
    INJECT(sim, PRO_SIM_KILL, .rate = 30, .duration = 5 * MS, .until = 300 * MS);
    INJECT(sim, PRO_SIM_POWER_CUT, .rate = 30, .duration = 5 * MS, .until = 300 * MS);
}

/* Under LeakSanitizer, this shows that a kill frees all that the library had. */
BARE_TEST(hosts, groups_and_pools_can_be_killed_at_any_point) {
    unsigned answers = 0;
    pro_sim_plan plan = {.seeds = 10, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(busy_hosts, &answers, &plan, NULL));
    CHECK_GE(answers, 300);
}

HOST(escaper) {
    pro_handle *handle;
    CHECK_ERROR(pro_adopt(loop, *(int *)arg, 0, &handle), PRO_ENOTSUP);
    CHECK_ERROR(pro_await(pro_process_start((const char *[]){"true", NULL}, NULL)), PRO_ENOTSUP);
    CHECK_ERROR(pro_await(pro_open("/etc/passwd", 0, 0)), PRO_ENOENT);
    pro_loop *other;
    CHECK_ERROR(pro_loop_create(&other, &(pro_loop_options){.embedded = true}, NULL), PRO_ENOTSUP);
    pro_sim *inner;
    CHECK_ERROR(pro_sim_create(&inner, NULL), PRO_ENOTSUP);
    CHECK_ERROR(pro_sim_run(pro_sim_current()), PRO_ENESTED);
}

BARE_TEST(hosts, nothing_reaches_the_real_system) {
    int real = open("/dev/null", O_RDONLY | O_CLOEXEC);
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, escaper, .arg = &real);
    CHECK_OK(pro_sim_run(sim));
    close(real);
}

HOST(hoarder) {
    pro_handle *reader, *writer;
    int error;
    while (!(error = pro_pipe(loop, &reader, &writer)))
        ++*(unsigned *)arg;
    CHECK_ERROR(error, PRO_EMFILE);
}

BARE_TEST(hosts, descriptors_run_out) {
    unsigned pipes = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, hoarder, .arg = &pipes, .descriptor_limit = 24);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(pipes, 10);
}

static int fail_at_once(void *starts) {
    ++*(unsigned *)starts;
    return 3;
}

BARE_TEST(hosts, a_failed_daemon_restarts_and_another_host_fails_the_world) {
    unsigned starts = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_add_host(sim, &(pro_sim_host_options){"daemon", fail_at_once, &starts, .daemon = true});
    CHECK_OK(pro_sim_run_for(sim, 2500 * MS));
    CHECK_EQ(starts, 3);
    pro_sim_add_host(sim, &(pro_sim_host_options){.name = "job", fail_at_once, &starts});
    CHECK_ERROR(pro_sim_run(sim), PRO_ECHECK);
    pro_sim_outcome outcome;
    pro_sim_get_outcome(sim, &outcome);
    CHECK_TEXT(outcome.message, "job ended with status 3");
}

BARE_TEST(hosts, bad_options_fail_the_world_with_the_reason) {
    const struct {
        pro_sim_host_options options;
        const char *reason;
    } cases[] = {{{.name = "a"}, "main function"},
                 {{.name = "a b", .main = sleeper}, "its name must be"},
                 {{.name = "SLEEPER", .main = sleeper}, "has its name"},
                 {{.name = "a", .main = sleeper, .addresses = "10.0.0.1"}, "has its address"},
                 {{.name = "a", .main = sleeper, .addresses = "127.0.0.1"}, "no IP address"},
                 {{.name = "a", .main = sleeper, .clock_drift = 100001}, "drifts"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pro_sim *sim = test_world((pro_sim_options){0});
        CHECK(ADD_HOST(sim, sleeper) && !pro_sim_add_host(sim, &cases[i].options));
        CHECK_ERROR(pro_sim_run(sim), PRO_EINVAL);
        pro_sim_outcome outcome;
        pro_sim_get_outcome(sim, &outcome);
        CHECK_CONTAINS(outcome.message, cases[i].reason);
    }
    pro_sim *sim = test_world((pro_sim_options){0});
    CHECK_ERROR(pro_sim_inject(sim, &(pro_sim_fault){.kind = PRO_SIM_LOSS, .rate = 2}), PRO_EINVAL);
}

BARE_TEST(hosts, a_fault_that_could_never_come_is_refused) {
    pro_sim_fault fault = {.kind = PRO_SIM_KILL, .rate = 1, .after = 2 * DAY, .until = DAY};
    CHECK_ERROR(pro_sim_inject(test_world((pro_sim_options){0}), &fault), PRO_EINVAL);
}

BARE_TEST(hosts, null_arguments_do_no_harm) {
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_outcome outcome;
    pro_sim_get_outcome(sim, NULL);
    pro_sim_get_outcome(NULL, &outcome);
    CHECK_ERROR(outcome.error, PRO_EINVAL);
    CHECK(!pro_sim_add_host(NULL, NULL) && !*pro_sim_output(NULL, 1, NULL));
    CHECK_ERROR(pro_sim_run(NULL), PRO_EINVAL);
    CHECK_ERROR(pro_sim_at_exit(count_exit, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_sim_write_timeline(sim, NULL, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_sim_run_for(sim, -1), PRO_EINVAL);
    CHECK_ERROR(pro_sim_run(sim), PRO_EINVAL); /* so a scenario cannot pass by running nothing */
}

BARE_TEST(hosts, the_time_limit_is_for_each_run) {
    pro_sim *sim = test_world((pro_sim_options){.time_limit = 31 * DAY});
    CHECK_OK(pro_sim_run_for(sim, 20 * DAY));
    ADD_HOST(sim, sleeper);
    CHECK_OK(pro_sim_run(sim));
}

BARE_TEST(hosts, a_calendar_is_never_off_by_more_than_a_century) {
    pro_time calendar[2];
    pro_sim *sim = test_world((pro_sim_options){.time_limit = PRO_FOREVER});
    ADD_HOST(sim, timekeeper, .arg = calendar);
    for (int i = 0; i < 5; i++)
        INJECT(sim, PRO_SIM_CLOCK_JUMP, .after = PRO_SECOND, .value = 36500 * DAY);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ((calendar[1] - calendar[0]) / DAY, 36500);
}
