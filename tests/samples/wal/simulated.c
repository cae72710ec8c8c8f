/* The log on a simulated disk: no acknowledged record is lost, and no fault needs a person. */
#include "support/simulation.h"
#include "wal/log.h"

#include <inttypes.h>

enum {
    RECORDS_MAX = 64,
    DATA_MAX = 70000,
    WRITERS = 3,
    OLD_RECORDS = 4
};

static const char old_texts[OLD_RECORDS][32] = {
    "first record", "", "tab\t, NUL \0, CR \r, not UTF-8 \xff", "gr\xc3\xbc\xc3\x9f\x65"};
static const size_t old_sizes[OLD_RECORDS] = {12, 0, 30, 7};

typedef struct setup {
    uint64_t records;     /* how many the log is to hold in the end */
    uint64_t old_records; /* of version1.wal, which it starts as; 3 has a torn tail */
    const char *folder;   /* that holds that file */
    bool has_disk_errors;
    pro_sim_fault faults[6];
    uint64_t disk_size;
} setup;

/* What the log was given and what it has promised, across restarts. */
static struct {
    const setup *setup;
    wal *log;
    wal_record added[RECORDS_MAX + 1]; /* the latest with each number */
    uint64_t last_added;
    uint64_t acknowledged;
} model;

/* Over all runs, to show that a test met what it is about. */
static struct {
    int torn_tails;
    int failed_commits;
    int damage_reports;
} seen;

/* Records are slices of this, which has runs of zeros as long as sectors. */
static uint8_t noise[2 * DATA_MAX];

static wal_record random_record(void) {
    static const size_t limits[] = {1, 40, 40, 600, 2000, 2000, 9000, DATA_MAX};
    pro_sim *sim = pro_sim_current();
    size_t limit = limits[pro_sim_random(sim, COUNT_OF(limits))];
    size_t size = limit - 1 - (size_t)pro_sim_random(sim, limit < DATA_MAX ? limit : 9000);
    return (wal_record){.size = size, .data = noise + pro_sim_random(sim, DATA_MAX)};
}

static pro_result check_record(wal_record record, void *arg) {
    (void)arg;
    const wal_record *added = &model.added[record.number <= RECORDS_MAX ? record.number : 0];
    if (!added->data || added->size != record.size ||
        memcmp(added->data, record.data, record.size) != 0)
        pro_sim_fail(pro_sim_current(), "record %" PRIu64 " is not what was added", record.number);
    return (pro_result){0};
}

static pro_result check_log(wal_summary *summary) {
    pro_handle *file = await_handle(pro_open("log", PRO_OPEN_READ, 0));
    pro_result result = wal_replay(file, check_record, NULL, summary);
    pro_handle_release(file);
    if (!result.error && summary->end.records < model.acknowledged)
        pro_sim_fail(pro_sim_current(),
                     "%" PRIu64 " records were acknowledged, and %" PRIu64 " are left",
                     model.acknowledged, summary->end.records);
    return result;
}

/* True if it succeeded. Otherwise the error must be one that the disk has given. */
static bool succeeded(pro_result result, const wal_summary *summary) {
    bool is_expected = result.error == PRO_EIO || result.error == PRO_ENOSPC;
    if (result.error && !(is_expected && model.setup->has_disk_errors))
        pro_sim_fail(pro_sim_current(), "%s", wal_message(result, summary));
    return !result.error;
}

static pro_result write_records(void *arg) {
    (void)arg;
    pro_result result = {0};
    while (!result.error && model.last_added < model.setup->records) {
        wal_record record = random_record();
        result = wal_add(model.log, record.data, record.size);
        if (result.error)
            break;
        uint64_t number = model.last_added = (uint64_t)result.number;
        model.added[number] = record;
        result = wal_commit(model.log, number);
        if (!result.error && number > model.acknowledged)
            model.acknowledged = number;
        if (!result.error && pro_sim_random(pro_sim_current(), 3) == 0)
            result = wal_update_mark(model.log);
    }
    seen.failed_commits += !succeeded(result, NULL);
    return (pro_result){0};
}

/* Gives false if the log could not be opened. */
static bool open_and_write(void) {
    wal_summary summary;
    if (!succeeded(wal_open("log", &model.log, &summary), &summary))
        return false;
    if (summary.was_cut || summary.end.records < model.acknowledged)
        pro_sim_fail(pro_sim_current(), "acknowledged records were dropped");
    seen.torn_tails += summary.torn_size > 0;
    model.acknowledged = model.last_added = summary.end.records; /* opening makes them durable */
    if (!succeeded(check_log(&summary), &summary))
        return true;
    pro_request writers[WRITERS];
    for (size_t i = 0; i < WRITERS; i++)
        writers[i] = pro_fiber_run(write_records, NULL, NULL);
    CHECK_OK(pro_await(pro_all(writers, NULL, WRITERS)));
    return true;
}

HOST(writer) {
    wal_summary summary;
    for (bool is_done = false; !is_done;) {
        is_done = open_and_write() && model.acknowledged == model.setup->records;
        wal_close(model.log);
        is_done = is_done && succeeded(check_log(&summary), &summary);
        pro_await(pro_sleep(is_done ? 0 : MS));
    }
}

static void reset_model(const setup *given) {
    memset(&model, 0, sizeof model);
    model.setup = given;
    for (; model.acknowledged < given->old_records; model.acknowledged++) {
        size_t i = (size_t)model.acknowledged;
        model.added[i + 1] =
            (wal_record){.data = (const uint8_t *)old_texts[i], .size = old_sizes[i]};
    }
}

static void write_through_faults(pro_sim *sim, void *arg) {
    const setup *given = arg;
    reset_model(given);
    pro_sim_host *host = ADD_HOST(sim, writer, .disk_size = given->disk_size);
    if (given->folder)
        CHECK_OK(pro_sim_load_disk(host, given->folder));
    for (const pro_sim_fault *fault = given->faults; fault->kind; fault++)
        CHECK_OK(pro_sim_inject(sim, fault));
}

static void explore(pro_sim_scenario *scenario, setup given, pro_sim_plan plan) {
    uint32_t state = 1;
    for (size_t i = 0; i < sizeof noise; i++) {
        state = state * 1664525 + 1013904223;
        noise[i] = i / 1100 % 8 ? (uint8_t)(state >> 24) : 0;
    }
    if (given.old_records) {
        pro_loop *loop = test_loop(NULL);
        pro_result old = pro_block_on(loop, pro_read_file(VERSION_1_LOG, 0));
        CHECK_OK(old);
        given.folder = test_path(".");
        size_t size = (size_t)old.bytes - (given.old_records < OLD_RECORDS ? 3 : 0);
        CHECK_OK(pro_block_on(loop, pro_write_file(test_path("log"), old.pointer, size)));
        pro_result_release(&old);
    }
    plan.folder = "";
    CHECK_OK(pro_sim_explore(scenario, &given, &plan, NULL));
}

/* The random cuts leave torn tails, so that some of the points lie inside a recovery. */
static void cut_everywhere(uint64_t old_records) {
    setup given = {.records = old_records + 7,
                   .old_records = old_records,
                   .faults = {{PRO_SIM_POWER_CUT, .rate = 150, .until = 15 * MS, .duration = MS}}};
    explore(write_through_faults, given,
            (pro_sim_plan){.world.seed = 100 * old_records, .cut_power_of = "writer"});
    CHECK(seen.torn_tails);
}

BARE_TEST(simulated, a_new_log_recovers_from_a_power_cut_at_every_point) {
    cut_everywhere(0);
}

BARE_TEST(simulated, so_does_one_of_version_1) {
    cut_everywhere(OLD_RECORDS);
}

BARE_TEST(simulated, so_does_one_of_version_1_with_a_torn_tail) {
    cut_everywhere(OLD_RECORDS - 1);
}

/* A kill keeps what a failed sync has left in the cache, and a later power cut drops it. */
static void fail_at_random(uint64_t old_records) {
    setup given = {.records = 30,
                   .old_records = old_records,
                   .has_disk_errors = true,
                   .faults = {{PRO_SIM_SYNC_ERROR, .rate = 0.12},
                              {PRO_SIM_WRITE_ERROR, .rate = 0.06},
                              {PRO_SIM_READ_ERROR, .rate = 0.01},
                              {PRO_SIM_KILL, .rate = 100, .until = 200 * MS, .duration = MS},
                              {PRO_SIM_POWER_CUT, .rate = 40, .until = 200 * MS, .duration = MS}}};
    explore(write_through_faults, given, (pro_sim_plan){.seeds = 25});
    CHECK(seen.torn_tails && seen.failed_commits);
}

BARE_TEST(simulated, failed_writes_and_syncs_lose_nothing) {
    fail_at_random(0);
}

BARE_TEST(simulated, nor_do_they_while_version_1_is_converted) {
    fail_at_random(OLD_RECORDS - 1);
}

BARE_TEST(simulated, a_full_disk_loses_nothing) {
    setup given = {
        .records = 40,
        .has_disk_errors = true,
        .faults = {{PRO_SIM_DISK_FULL, .rate = 100, .until = 200 * MS, .duration = 20 * MS},
                   {PRO_SIM_POWER_CUT, .rate = 40, .until = 200 * MS, .duration = MS}}};
    explore(write_through_faults, given, (pro_sim_plan){.seeds = 12, .twice = true});
    CHECK(seen.failed_commits);
}

/* It ends as `wal append` does: by closing, or by dying after it has updated the mark. */
HOST(victim) {
    pro_sim *sim = pro_sim_current();
    if (!model.log) {
        open_and_write();
        bool closes = pro_sim_random(sim, 2);
        if (closes)
            wal_close(model.log);
        else
            CHECK_OK(wal_update_mark(model.log));
        INJECT(sim, closes ? PRO_SIM_POWER_CUT : PRO_SIM_KILL);
        pro_await(pro_never());
    }
    wal_summary summary;
    CHECK_OK(check_log(&summary));
    /* The last sectors are the hardest to tell from a torn tail. */
    pro_result before = pro_await(pro_read_file("log", 0));
    uint64_t end = summary.end.offset;
    uint64_t offset =
        end - 1 - pro_sim_random(sim, end < 1000 || pro_sim_random(sim, 2) ? end : 1000);
    if (pro_sim_random(sim, 2)) {
        INJECT(sim, PRO_SIM_DAMAGE, .path = "log", .value = (int64_t)offset);
        pro_await(pro_sleep(MS));
    } else {
        pro_handle *file = await_handle(pro_open("log", PRO_OPEN_WRITE, 0));
        CHECK_OK(pro_await(pro_write_zeros(file, offset, before.bytes - offset)));
    }
    pro_result_release(&before);
    pro_result checked = check_log(&summary);
    CHECK(!checked.error || checked.error == WAL_EFORMAT);
    CHECK_ERROR(wal_open("log", &model.log, &summary), checked.error);
    seen.damage_reports += checked.error != 0;
}

static void write_and_damage(pro_sim *sim, void *given) {
    reset_model(given);
    ADD_HOST(sim, victim, .arg = NULL);
}

BARE_TEST(simulated, damaged_or_zeroed_records_are_reported) {
    explore(write_and_damage, (setup){.records = 8}, (pro_sim_plan){.seeds = 60});
    CHECK(seen.damage_reports);
}
