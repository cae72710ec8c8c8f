/* Copying ranges and whole files. */
#include "storage.h"

#include <stdio.h>

TEST(copy_range, copies_between_offsets_and_stops_at_the_end) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *from = make_file(folder, "from", "abcdef", 6);
    pro_handle *to = make_file(folder, "to", "0123456", 7);
    CHECK_BYTES(RUN(pro_copy_range(from, 1, to, 2, 2)), 2);
    CHECK_BYTES(RUN(pro_copy_range(from, 4, to, 8, UINT64_MAX)), 2);
    CHECK_BYTES(RUN(pro_copy_range(from, 9, to, 0, 0)), 0);
    GIVES(pro_copy_range(from, 6, to, 0, 1), PRO_EOF);
    GIVES(pro_copy_range(from, 0, NULL, 0, 1), PRO_EINVAL);
    GIVES(pro_copy_range(from, 0, to, UINT64_MAX, 1), PRO_EINVAL);
    GIVES(pro_copy_range(from, 0, folder, 0, 1), PRO_EISDIR);
    GIVES(pro_copy_range(from, 0, pipe_pair(loop).far, 0, 1), PRO_ESPIPE);
    GIVES(pro_copy_range(from, 0, make_folder(test_loop(NULL), "foreign"), 0, 1), PRO_EINVAL);
    CHECK(RUN(pro_copy_range(from, 0, open_in(folder, "to", PRO_OPEN_READ), 0, 1)).error);
    DOES(pro_close(to));
    GIVES(pro_copy_range(from, 0, to, 0, 1), PRO_ECLOSED);
    expect_file(folder, "to", "01bc456\0ef", 10);
}

TEST(copy_range, within_a_file_refuses_overlap_and_does_not_chase_its_tail) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "abc", 3);
    GIVES(pro_copy_range(file, 0, file, 1, 2), PRO_EINVAL);
    GIVES(pro_copy_range(file, 1, open_in(folder, "file", PRO_OPEN_WRITE), 0, 2), PRO_EINVAL);
    CHECK_BYTES(RUN(pro_copy_range(file, 0, file, 3, UINT64_MAX)), 3);
    expect_file_text(folder, "file", "abcabc");
}

TEST(copy_range, works_through_memory_and_with_direct_io) {
    pro_handle *folder = make_folder(loop, "folder");
    size_t whole = 40 * BLOCK;
    char *data = test_pattern(whole + 5);
    pro_handle *from = make_file(folder, "from", data, whole + 5);
    pro_handle *synced =
        open_in(folder, "synced", PRO_OPEN_WRITE | PRO_OPEN_CREATE | PRO_OPEN_DATA_SYNC);
    CHECK_BYTES(RUN(pro_copy_range(from, 0, synced, 0, MIB)), whole + 5);
    expect_file(folder, "synced", data, whole + 5);

    pro_handle *plain = make_file(folder, "plain", "", 0);
    CHECK_BYTES(RUN(pro_copy_range(open_direct(folder, "from"), 0, plain, 0, MIB)), whole + 5);
    expect_file(folder, "plain", data, whole + 5);

    /* The ragged end may be refused, but the count is true either way. */
    pro_result copied = RUN(pro_copy_range(from, 0, open_direct(folder, "direct"), 0, MIB));
    CHECK_ERROR(copied, copied.bytes == whole + 5 ? 0 : PRO_EALIGN);
    expect_file(folder, "direct", data, (size_t)copied.bytes);
}

TEST(copy_range, closing_the_destination_stops_it_with_a_true_count) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *from = make_file(folder, "from", "abc", 3);
    DOES(pro_truncate(from, 64 * MIB));
    pro_handle *to = make_file(folder, "to", "", 0);
    probe *copying = start(loop, pro_copy_range(from, 0, to, 0, 64 * MIB));
    while (!info_at(folder, "to").size)
        continue;
    DOES(pro_close(to));
    pro_result copied = finish(copying);
    CHECK_ERROR(copied, copied.bytes == 64 * MIB ? 0 : PRO_ECANCELED);
    CHECK_EQ(info_at(folder, "to").size, copied.bytes);
}

TEST(copy_file, replaces_only_when_told_and_never_its_source) {
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    put_text(here, "short", "new");
    put_text(here, "empty", "");
    put_text(there, "long", "much longer");
    CHECK_BYTES(RUN(pro_copy_file(here, "short", there, "copy", PRO_COPY_SYNC)), 3);
    expect_file_text(there, "copy", "new");
    GIVES(pro_copy_file(here, "short", there, "long", 0), PRO_EEXIST);
    GIVES(pro_copy_file(here, "missing", there, "long", PRO_COPY_REPLACE), PRO_ENOENT);
    GIVES(pro_copy_file(here, ".", there, "long", PRO_COPY_REPLACE), PRO_EISDIR);
    DOES(pro_link(there, "long", here, "alias"));
    GIVES(pro_copy_file(here, "alias", there, "long", PRO_COPY_REPLACE), PRO_EINVAL);
    expect_file_text(there, "long", "much longer");
    CHECK_BYTES(RUN(pro_copy_file(here, "short", there, "long", PRO_COPY_REPLACE)), 3);
    expect_file_text(there, "long", "new");
    CHECK_BYTES(RUN(pro_copy_file(here, "empty", there, "long", PRO_COPY_REPLACE)), 0);
    expect_file_text(there, "long", "");
}

TEST(copy_file, says_which_side_failed) {
    pro_handle *folder = make_folder(loop, "folder");
    put_text(folder, "file", "abc");
    CHECK_EQ(RUN(pro_copy_file(folder, "missing", folder, "copy", 0)).number, PRO_COPY_SOURCE);
    CHECK_EQ(RUN(pro_copy_file(folder, "file", folder, "no/copy", 0)).number, PRO_COPY_DESTINATION);
    GIVES(pro_copy_file(folder, "file", folder, "copy", PRO_COPY_SYNC * 2), PRO_EINVAL);
    CHECK_EQ(count_entries(folder), 1);
}

TEST(clone_file, shares_everything_or_changes_nothing) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *from = make_file(folder, "from", "abcdef", 6), *to = make_file(folder, "to", "", 0);
    int error = RUN(pro_clone_file(from, to)).error;
    CHECK(!error || error == PRO_ENOTSUP);
    expect_file_text(folder, "to", error ? "" : "abcdef");
    GIVES(pro_clone_file(from, NULL), PRO_EINVAL);
    GIVES(pro_clone_file(NULL, to), PRO_EINVAL);
    DOES(pro_close(to));
    GIVES(pro_clone_file(from, to), PRO_ECLOSED);
}

enum {
    ITEMS = 3 * PRO_COPY_FILES_DESCRIPTORS
};

/* Each file holds its name, of two characters. */
static pro_copy_item *make_items(pro_handle *folder) {
    pro_copy_item *items = test_alloc(ITEMS * sizeof *items);
    for (unsigned i = 0; i < ITEMS; i++) {
        char *name = test_alloc(3);
        snprintf(name, 3, "%02u", i);
        put_text(folder, name, name);
        items[i] = (pro_copy_item){.from = name, .to = name};
    }
    return items;
}

TEST(copy_files, gives_each_item_its_own_result) {
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    pro_copy_item *items = make_items(here);
    items[1].from = "missing";
    put_text(there, items[20].to, "old");
    CHECK_BYTES(RUN(pro_copy_files(here, there, items, ITEMS, 0)), 2 * (ITEMS - 2));
    for (size_t i = 0; i < ITEMS; i++) {
        CHECK_EQ(items[i].error, i == 1 ? PRO_ENOENT : i == 20 ? PRO_EEXIST : 0);
        CHECK_EQ(items[i].side, i == 1 ? PRO_COPY_SOURCE : i == 20 ? PRO_COPY_DESTINATION : 0);
        CHECK_EQ(items[i].bytes, items[i].error ? 0 : 2);
        if (i != 1)
            expect_file_text(there, items[i].to, i == 20 ? "old" : items[i].from);
    }
    DOES(pro_copy_files(here, there, NULL, 0, 0));
    GIVES(pro_copy_files(here, there, NULL, 1, 0), PRO_EINVAL);
    items[2].to = NULL;
    GIVES(pro_copy_files(here, there, items, ITEMS, 0), PRO_EINVAL);
    CHECK_EQ(items[0].error, PRO_ECANCELED);
}

TEST(copy_files, leaves_only_whole_copies_when_cancelled) {
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    pro_copy_item *items = make_items(here);
    probe *copying = start(loop, pro_copy_files(here, there, items, ITEMS, PRO_COPY_SYNC));
    while (!count_entries(there))
        continue;
    pro_cancel(&copying->op);
    int error = finish(copying).error;
    CHECK_EQ(error, items[ITEMS - 1].error);
    for (size_t i = 0; i < ITEMS; i++) {
        CHECK_EQ(exists(there, items[i].to), !items[i].error);
        if (items[i].error)
            CHECK_EQ(items[i].error, PRO_ECANCELED);
        else
            expect_file_text(there, items[i].to, items[i].from);
    }
}

TEST(copy_file, keeps_holes_and_times) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    DOES(pro_write_at(file, "middle", 6, MIB));
    DOES(pro_truncate(file, 2 * MIB));
    DOES(pro_set_times(file, NULL, &(pro_timestamp){1000000000, 500}));
    CHECK_BYTES(RUN(pro_copy_file(folder, "file", folder, "copy", PRO_COPY_TIMES)), 2 * MIB);
    pro_file_info source = info_of(file), copy = info_at(folder, "copy");
    CHECK_EQ(copy.modified.seconds, 1000000000);
    CHECK_EQ(copy.modified.nanoseconds, source.modified.nanoseconds);
    if (!ON_WINDOWS)
        CHECK_LE(copy.allocated_size, source.allocated_size + MIB / 2);
    char *expected = test_alloc(2 * MIB);
    memcpy(expected + MIB, "middle", 7);
    expect_file(folder, "copy", expected, 2 * MIB);
}
