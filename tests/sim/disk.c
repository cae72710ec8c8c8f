/* What a disk keeps through a power cut, and its faults. */
#include "support/simulation.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    SECTOR = 512
};

static pro_handle *create(const char *path) {
    return await_handle(pro_open(path, PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666));
}

/* Each letter fills a sector. */
static pro_result write_sectors(pro_handle *file, const char *letters, uint64_t first,
                                unsigned flags) {
    char data[8 * SECTOR];
    size_t count = strlen(letters);
    for (size_t i = 0; i < count; i++)
        memset(data + i * SECTOR, letters[i], SECTOR);
    return pro_await(
        pro_write_with(pro_write_at(file, data, count * SECTOR, first * SECTOR), flags));
}

static pro_handle *create_durably(const char *path, const char *letters) {
    pro_handle *file = create(path);
    CHECK_OK(write_sectors(file, letters, 0, PRO_WRITE_SYNC));
    CHECK_OK(pro_await(pro_sync_directory(NULL, ".")));
    return file;
}

/* A file as letters, with '0' for a sector of zeros; or "-" if it is missing. */
static void describe_file(const char *path, char *text) {
    pro_result all = pro_await(pro_read_file(path, 1 << 20));
    text += strlen(text);
    if (all.error == PRO_ENOENT)
        *text++ = '-';
    for (size_t at = 0; at < all.bytes; at += SECTOR) {
        const char *sector = (const char *)all.pointer + at;
        CHECK_MEMORY(sector, sector + 1, SECTOR - 1);
        *text++ = (char)(*sector ? *sector : '0');
    }
    pro_result_release(&all);
}

typedef struct experiment {
    void (*prepare)(void);
    const char *paths[2];
    pro_sim_fault_kind ending;
    bool has_started;
    char states[64][16];
    size_t state_count;
} experiment;

HOST(subject) {
    experiment *self = arg;
    if (!self->has_started) {
        self->has_started = true;
        self->prepare();
        INJECT(pro_sim_current(), self->ending);
        pro_await(pro_never());
    }
    char state[16] = "";
    for (size_t i = 0; i < 2 && self->paths[i]; i++)
        describe_file(self->paths[i], state);
    for (size_t i = 0; i < self->state_count; i++)
        if (strcmp(self->states[i], state) == 0)
            return;
    memcpy(self->states[self->state_count++], state, sizeof state);
}

static void run_experiment(pro_sim *sim, void *arg) {
    ((experiment *)arg)->has_started = false;
    ADD_HOST(sim, subject, .arg = arg);
}

static int compare_texts(const void *first, const void *second) {
    return strcmp(first, second);
}

/* Every state in which the files are found afterwards, in order. */
static const char *states_after(pro_sim_fault_kind ending, void (*prepare)(void), const char *first,
                                const char *second) {
    experiment self = {.prepare = prepare, .paths = {first, second}, .ending = ending};
    check_seeds(run_experiment, &self, 150);
    qsort(self.states, self.state_count, sizeof *self.states, compare_texts);
    collected_text *all = test_alloc(sizeof *all);
    for (size_t i = 0; i < self.state_count; i++) {
        collect_text(" ", i > 0, all);
        collect_text(self.states[i], strlen(self.states[i]), all);
    }
    return all->text;
}

#define CHECK_STATES(prepare, first, second, states)                                               \
    CHECK_TEXT(states_after(PRO_SIM_POWER_CUT, prepare, first, second), states)

static void overwrite(void) {
    CHECK_OK(write_sectors(create_durably("f", "aaa"), "bbb", 0, 0));
}

BARE_TEST(disk, an_unsynced_write_is_torn_in_every_way) {
    CHECK_STATES(overwrite, "f", NULL, "aaa aab aba abb baa bab bba bbb");
}

BARE_TEST(disk, a_kill_loses_nothing) {
    CHECK_TEXT(states_after(PRO_SIM_KILL, overwrite, "f", NULL), "bbb");
}

static void append(void) {
    CHECK_OK(write_sectors(create_durably("f", "a"), "bc", 1, 0));
}

BARE_TEST(disk, the_size_is_stored_apart_from_the_data) {
    CHECK_STATES(append, "f", NULL, "a a00 a0c ab ab0 abc");
}

static void write_durably_over_others(void) {
    pro_handle *file = create_durably("f", "aa");
    CHECK_OK(write_sectors(file, "bb", 0, 0));
    CHECK_OK(write_sectors(file, "c", 1, PRO_WRITE_DURABLE));
}

BARE_TEST(disk, a_durable_write_keeps_only_its_own_bytes) {
    CHECK_STATES(write_durably_over_others, "f", NULL, "ac bc");
}

static void sync_only_the_file(void) {
    CHECK_OK(write_sectors(create("f"), "a", 0, PRO_WRITE_SYNC));
}

BARE_TEST(disk, syncing_a_file_does_not_keep_its_name) {
    CHECK_STATES(sync_only_the_file, "f", NULL, "- a");
}

static void rename_in_place(void) {
    create_durably("old", "a");
    create_durably("new", "b");
    CHECK_OK(pro_await(pro_rename(NULL, "new", NULL, "old", 0)));
}

static void rename_across(void) {
    CHECK_OK(pro_await(pro_make_directory(NULL, "d", 0777)));
    create_durably("f", "a");
    CHECK_OK(pro_await(pro_rename(NULL, "f", NULL, "d/f", 0)));
}

BARE_TEST(disk, a_rename_is_atomic_only_within_a_directory) {
    CHECK_STATES(rename_in_place, "old", "new", "ab b-");
    CHECK_STATES(rename_across, "f", "d/f", "-- -a a- aa");
}

static void swap_directories(void) {
    CHECK_OK(pro_await(pro_make_directory(NULL, "a", 0777)));
    CHECK_OK(pro_await(pro_make_directory(NULL, "a/b", 0777)));
    create_durably("a/b/f", "x");
    CHECK_OK(pro_await(pro_sync_directory(NULL, "a")));
    CHECK_OK(pro_await(pro_sync_directory(NULL, "a/b")));
    CHECK_OK(pro_await(pro_rename(NULL, "a/b", NULL, "b", 0)));
    CHECK_OK(pro_await(pro_rename(NULL, "a", NULL, "b/a", 0)));
}

BARE_TEST(disk, a_directory_never_comes_back_with_two_names) {
    CHECK_STATES(swap_directories, "a/b/f", "b/f", "-- -x x-");
}

static void retry_a_sync(void) {
    pro_handle *file = create_durably("f", "a");
    CHECK_OK(write_sectors(file, "b", 0, 0));
    INJECT(pro_sim_current(), PRO_SIM_SYNC_ERROR);
    CHECK_ERROR(pro_await(pro_sync(file)), PRO_EIO);
    CHECK_OK(pro_await(pro_sync(create("f"))));
    char cached[4] = "";
    describe_file("f", cached);
    CHECK_TEXT(cached, "b");
}

BARE_TEST(disk, a_failed_sync_drops_its_pages) {
    CHECK_STATES(retry_a_sync, "f", NULL, "a b");
}

static void retry_a_directory_sync(void) {
    CHECK_OK(write_sectors(create("f"), "a", 0, PRO_WRITE_SYNC));
    INJECT(pro_sim_current(), PRO_SIM_SYNC_ERROR);
    CHECK_ERROR(pro_await(pro_sync_directory(NULL, ".")), PRO_EIO);
    CHECK_OK(pro_await(pro_sync_directory(NULL, ".")));
}

BARE_TEST(disk, a_failed_sync_of_a_directory_drops_its_changes) {
    CHECK_STATES(retry_a_directory_sync, "f", NULL, "- a");
}

static void link_unnamed(bool syncs_link) {
    pro_handle *file = await_handle(pro_open(".", PRO_OPEN_WRITE | PRO_OPEN_UNNAMED, 0666));
    CHECK_OK(write_sectors(file, "a", 0, PRO_WRITE_SYNC));
    CHECK_OK(pro_await(pro_link_handle(file, NULL, "f")));
    CHECK_OK(pro_await(syncs_link ? pro_sync(file) : pro_nop()));
    CHECK_OK(pro_await(pro_sync_directory(NULL, ".")));
}

static void link_and_sync_the_directory(void) {
    link_unnamed(false);
}

static void link_and_sync_both(void) {
    link_unnamed(true);
}

BARE_TEST(disk, the_first_name_of_a_file_needs_a_sync_of_the_file_too) {
    CHECK_STATES(link_and_sync_the_directory, "f", NULL, "- a");
    CHECK_STATES(link_and_sync_both, "f", NULL, "a");
}

enum {
    MANY_FILES = 3000
};

static const char *numbered(char name[16], int number) {
    (void)snprintf(name, 16, "%d", number * 7919 % MANY_FILES);
    return name;
}

HOST(collector) {
    char name[16];
    pro_file_info info;
    if (pro_await(pro_stat("space", &info)).error) {
        for (int i = 0; i < MANY_FILES; i++)
            CHECK_OK(pro_await(pro_make_directory(NULL, numbered(name, i), 0777)));
        for (int i = 0; i < MANY_FILES; i += 3)
            CHECK_OK(pro_await(pro_remove_directory(NULL, numbered(name, i))));
        pro_handle *file = create_durably("space", "a");
        CHECK_OK(pro_await(pro_allocate_range(file, 0, 65536, 0)));
        CHECK_OK(pro_await(pro_sync(file)));
        INJECT(pro_sim_current(), PRO_SIM_POWER_CUT);
        pro_await(pro_never());
    }
    CHECK_EQ(info.allocated_size, 65536);
    for (int i = 0; i < MANY_FILES; i++)
        CHECK_ERROR(pro_await(pro_stat(numbered(name, i), &info)), i % 3 ? 0 : PRO_ENOENT);
    CHECK_OK(pro_await(pro_stat(".", &info)));
    CHECK_EQ(info.links, 2 + MANY_FILES / 3 * 2);
}

BARE_TEST(disk, many_names_and_allocated_space_outlast_a_power_cut) {
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, collector);
    CHECK_OK(pro_sim_run(sim));
}

HOST(sufferer) {
    pro_sim *sim = pro_sim_current();
    pro_handle *file = create_durably("f", "ab");
    char data[2 * SECTOR];
    INJECT(sim, PRO_SIM_READ_ERROR);
    CHECK_ERROR(pro_await(pro_read_at(file, data, 1, 0)), PRO_EIO);
    INJECT(sim, PRO_SIM_WRITE_ERROR);
    CHECK_ERROR(write_sectors(file, "ab", 0, 0), PRO_EIO);

    INJECT(sim, PRO_SIM_DAMAGE, .path = "f", .value = SECTOR + 7);
    INJECT(sim, PRO_SIM_SLOW_DISK, .duration = 60 * PRO_SECOND);
    CHECK_BYTES(pro_await(pro_read_at(file, data, sizeof data, 0)), sizeof data);
    CHECK_GE(world_time(), 60 * PRO_SECOND);
    CHECK(data[0] == 'a' && memcmp(data, data + 1, SECTOR - 1) == 0);
    CHECK(data[SECTOR] != 'b' || memcmp(data + SECTOR, data + SECTOR + 1, SECTOR - 1) != 0);

    pro_result filled = pro_await(pro_write_zeros(file, 0, 1 << 20));
    CHECK_ERROR(filled, PRO_ENOSPC);
    CHECK_EQ(filled.bytes, 65536);
    CHECK_OK(pro_await(pro_close(file)));
    CHECK_OK(pro_await(pro_unlink(NULL, "f")));
    file = create_durably("g", "a");
    INJECT(sim, PRO_SIM_DISK_FULL);
    CHECK_ERROR(write_sectors(file, "a", 8, 0), PRO_ENOSPC);
    CHECK_OK(write_sectors(file, "b", 0, 0));
}

static void suffer(pro_sim *sim, void *arg) {
    ADD_HOST(sim, sufferer, .arg = arg, .disk_size = 65536);
}

BARE_TEST(disk, calls_fail_and_sectors_go_bad) {
    check_seeds(suffer, NULL, 20);
}

HOST(builder) {
    CHECK_OK(pro_await(pro_make_directory(NULL, "d", 0777)));
    CHECK_OK(write_sectors(create("d/f"), "ab", 9, 0));
    CHECK_OK(pro_await(pro_symlink("d/f", NULL, "link")));
}

HOST(inspector) {
    char state[16] = "";
    describe_file("link", state);
    CHECK_TEXT(state, "000000000ab");
}

BARE_TEST(disk, is_saved_to_and_loaded_from_a_folder) {
    const char *folder = test_path("saved");
    pro_sim *sim = test_world((pro_sim_options){0});
    pro_sim_host *first = ADD_HOST(sim, builder);
    CHECK_OK(pro_sim_run(sim));
    CHECK_OK(pro_sim_save_disk(first, folder));
    CHECK_ERROR(pro_sim_save_disk(first, folder), PRO_EEXIST);
    pro_sim_host *second = ADD_HOST(sim, inspector);
    CHECK_ERROR(pro_sim_load_disk(second, test_path("missing")), PRO_ENOENT);
    CHECK_OK(pro_sim_load_disk(second, folder));
    INJECT(sim, PRO_SIM_POWER_CUT, .host = second);
    CHECK_OK(pro_sim_run(sim));
}
