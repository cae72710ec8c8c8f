/* pro_replace_file keeps the table in docs/storage.md, whatever happens to the disk. */
#include "support/simulation.h"

enum {
    VERSIONS = 3,
    SIZE_STEP = 1300
};

/* Version N of the file is N * SIZE_STEP bytes of the value N. Version 0 is no file. */
static struct {
    unsigned possible; /* a bit for each version that a power cut may leave */
    int next;
    bool has_disk_errors;
    int leftovers;
    int unsynced;
} model;

static int read_version(void) {
    pro_result file = pro_await(pro_read_file("folder/file", 0));
    if (file.error == PRO_ENOENT)
        return 0;
    CHECK_OK(file);
    const char *bytes = file.pointer;
    int version = (int)(file.bytes / SIZE_STEP);
    if (!version || file.bytes % SIZE_STEP || bytes[0] != version ||
        memcmp(bytes, bytes + 1, (size_t)file.bytes - 1) != 0)
        pro_sim_fail(pro_sim_current(), "the file is no whole version");
    pro_result_release(&file);
    return version;
}

/* A temporary file gets its name only once it is whole and synced. */
static int remove_leftovers(pro_loop *loop) {
    pro_handle *folder = await_handle(pro_open("folder", PRO_OPEN_DIRECTORY, 0));
    pro_stream *entries;
    CHECK_OK(pro_stream_create(loop, pro_list(folder, ".", PRO_LIST_INFO), 0, &entries));
    int count = 0;
    for (pro_result next; !(next = pro_await(pro_next(entries))).error;) {
        const pro_entry *entry = next.pointer;
        if (strcmp(entry->name, "file") != 0) {
            CHECK_CONTAINS(entry->name, ".replace-");
            CHECK(entry->info.size && entry->info.size % SIZE_STEP == 0);
            CHECK_OK(pro_await(pro_unlink(folder, entry->name)));
            count++;
        }
        pro_result_release(&next);
    }
    pro_stream_destroy(entries);
    pro_handle_release(folder);
    return count;
}

static void replace_with_next(pro_loop *loop) {
    static char data[(VERSIONS + 1) * SIZE_STEP];
    int before = read_version(), version = model.next++;
    size_t size = (size_t)version * SIZE_STEP;
    model.possible |= 1U << version;
    pro_result result =
        pro_await(pro_replace_file(NULL, "folder/file", memset(data, version, size), size, 0600));
    bool is_in_place = !result.error || result.error == PRO_EUNSYNCED;
    if (!result.error)
        model.possible = 1U << version;
    else if (!is_in_place)
        model.possible &= ~(1U << version);
    model.unsynced += result.error == PRO_EUNSYNCED;
    CHECK(!result.error || model.has_disk_errors);
    CHECK_EQ(read_version(), is_in_place ? version : before);
    CHECK_EQ(remove_leftovers(loop), 0);
}

HOST(replacer) {
    if (world_time() < PRO_SECOND) { /* no sync fails yet */
        pro_await(pro_make_directory(NULL, "folder", 0700));
        CHECK_OK(pro_await(pro_sync_directory(NULL, ".")));
        CHECK_OK(pro_await(pro_sleep(PRO_SECOND)));
    }
    int found = read_version();
    if (!(model.possible >> found & 1))
        pro_sim_fail(pro_sim_current(), "the file has version %d", found);
    model.leftovers += remove_leftovers(loop);
    while (model.next <= VERSIONS)
        replace_with_next(loop);
}

static void replace_in_turn(pro_sim *sim, void *arg) {
    model.possible = 1;
    model.next = 1;
    ADD_HOST(sim, replacer, .arg = arg);
}

static void cut_everywhere(pro_sim_scenario *scenario, uint64_t seeds) {
    pro_sim_plan plan = {
        .seeds = seeds, .cut_power_of = "replacer", .runs_per_point = 6, .folder = ""};
    CHECK_OK(pro_sim_explore(scenario, NULL, &plan, NULL));
}

BARE_TEST(replace, a_power_cut_at_any_point_leaves_the_old_file_or_the_new) {
    cut_everywhere(replace_in_turn, 1);
    CHECK(model.leftovers);
}

static void replace_on_a_failing_disk(pro_sim *sim, void *arg) {
    replace_in_turn(sim, arg);
    INJECT(sim, PRO_SIM_SYNC_ERROR, .rate = 0.2, .after = PRO_SECOND);
    INJECT(sim, PRO_SIM_WRITE_ERROR, .rate = 0.15);
}

BARE_TEST(replace, an_error_says_which_file_a_power_cut_may_leave) {
    model.has_disk_errors = true;
    cut_everywhere(replace_on_a_failing_disk, 3);
    CHECK(model.unsynced);
}
