/* A host saves rising versions of a value. After each restart it must find a whole one, and none
 * older than the last that it acknowledged. */
#include "bugs.h"

enum {
    ACKNOWLEDGES_EARLY = 1,
    SKIPS_FILE_SYNC,
    SKIPS_DIRECTORY_SYNC,
    RETRIES_SYNC,
    IGNORES_WRITE_ERROR,
    WRITES_IN_PLACE,
    TRUSTS_WRITE_ORDER
};

enum {
    VALUE_SIZE = 1024,
    VERSIONS = 30
};

static int bug;
static int acknowledged;

static int write_value(pro_handle *file, int version, uint64_t offset) {
    char value[VALUE_SIZE];
    memset(value, version, sizeof value);
    return pro_await(pro_write_at(file, value, sizeof value, offset)).error;
}

static int version_in(const char *value, size_t size) {
    if (size != VALUE_SIZE || !*value || memcmp(value, value + 1, size - 1) != 0)
        pro_sim_fail(pro_sim_current(), "the value is damaged");
    return *value;
}

/* By renaming a new file over the old */

static int write_file(const char *path, unsigned flags, int version) {
    pro_result opened = pro_await(pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_CREATE | flags, 0666));
    if (opened.error)
        return opened.error;
    int error = write_value(opened.handle, version, 0);
    if (bug == IGNORES_WRITE_ERROR)
        error = 0;
    if (bug == ACKNOWLEDGES_EARLY && !error)
        acknowledged = version;
    if (!error && bug != SKIPS_FILE_SYNC && pro_await(pro_sync(opened.handle)).error)
        error = bug == RETRIES_SYNC ? pro_await(pro_sync(await_handle(pro_open(path, 0, 0)))).error
                                    : PRO_EIO;
    pro_handle_release(opened.handle);
    return error;
}

static int save_by_rename(int version) {
    if (bug == WRITES_IN_PLACE && acknowledged)
        return write_file("value", 0, version);
    /* A rename that was not synced may come undone, and must not find its file written over. */
    int error = pro_await(pro_unlink(NULL, "new")).error;
    error = error && error != PRO_ENOENT ? error : write_file("new", PRO_OPEN_EXCLUSIVE, version);
    error = error ? error : pro_await(pro_rename(NULL, "new", NULL, "value", 0)).error;
    return error || bug == SKIPS_DIRECTORY_SYNC ? error
                                                : pro_await(pro_sync_directory(NULL, ".")).error;
}

static int load_renamed(void) {
    pro_result all = pro_await(pro_read_file("value", VALUE_SIZE));
    int version = all.error == PRO_ENOENT ? 0 : version_in(all.pointer, all.bytes);
    pro_result_release(&all);
    return version;
}

/* In a log, whose first byte says which entry is the last */

static pro_handle *open_log(void) {
    return await_handle(pro_open("log", PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666));
}

static int save_in_log(int version) {
    pro_handle *log = open_log();
    CHECK_OK(write_value(log, version, (uint64_t)version * VALUE_SIZE));
    if (bug != TRUSTS_WRITE_ORDER)
        CHECK_OK(pro_await(pro_sync(log)));
    CHECK_OK(
        pro_await(pro_write_with(pro_write_at(log, &(char){(char)version}, 1, 0), PRO_WRITE_SYNC)));
    pro_handle_release(log);
    return pro_await(pro_sync_directory(NULL, ".")).error;
}

static int load_from_log(void) {
    char last = 0;
    char value[VALUE_SIZE];
    pro_handle *log = open_log();
    if (pro_await(pro_read_at(log, &last, 1, 0)).error || !last)
        return 0;
    return version_in(
        value, pro_await(pro_read_at(log, value, sizeof value, (uint64_t)last * VALUE_SIZE)).bytes);
}

HOST(store) {
    bool uses_log = arg;
    int version = uses_log ? load_from_log() : load_renamed();
    if (version < acknowledged)
        pro_sim_fail(pro_sim_current(), "an acknowledged value is lost");
    while (version < VERSIONS) {
        if (!(uses_log ? save_in_log : save_by_rename)(version + 1))
            acknowledged = ++version;
        pro_await(pro_sleep(10 * MS));
    }
}

static void begin(pro_sim *sim, const int *planted, bool uses_log) {
    bug = *planted;
    acknowledged = 0;
    ADD_HOST(sim, store, .arg = uses_log ? &bug : NULL);
    INJECT(sim, PRO_SIM_POWER_CUT, .rate = 10, .duration = 10 * MS);
}

static void with_power_cuts(pro_sim *sim, void *planted) {
    begin(sim, planted, false);
}

static void with_a_log(pro_sim *sim, void *planted) {
    begin(sim, planted, true);
}

static void with_a_failing_disk(pro_sim *sim, void *planted) {
    begin(sim, planted, false);
    INJECT(sim, PRO_SIM_SYNC_ERROR, .rate = 0.02);
    INJECT(sim, PRO_SIM_WRITE_ERROR, .rate = 0.02);
}

BARE_TEST(bugs, an_acknowledgement_before_the_sync) {
    check_bug_is_found("an acknowledgement before the sync", with_power_cuts, ACKNOWLEDGES_EARLY,
                       "lost");
}

BARE_TEST(bugs, no_sync_before_a_rename) {
    check_bug_is_found("no sync before a rename", with_power_cuts, SKIPS_FILE_SYNC, "damaged");
}

BARE_TEST(bugs, no_directory_sync_after_a_rename) {
    check_bug_is_found("no directory sync after a rename", with_power_cuts, SKIPS_DIRECTORY_SYNC,
                       "lost");
}

BARE_TEST(bugs, a_retried_sync) {
    check_bug_is_found("a retried sync", with_a_failing_disk, RETRIES_SYNC, "damaged");
}

BARE_TEST(bugs, an_ignored_write_error) {
    check_bug_is_found("an ignored write error", with_a_failing_disk, IGNORES_WRITE_ERROR,
                       "damaged");
}

BARE_TEST(bugs, a_write_in_place_assumed_atomic) {
    check_bug_is_found("a write in place assumed atomic", with_power_cuts, WRITES_IN_PLACE,
                       "damaged");
}

BARE_TEST(bugs, writes_assumed_to_be_stored_in_order) {
    check_bug_is_found("writes assumed to be stored in order", with_a_log, TRUSTS_WRITE_ORDER,
                       "damaged");
}
