/* Names, listings and atomic replacement. */
#include "storage.h"

#include <stdio.h>
#include <stdlib.h>

TEST(names, directories_are_made_and_removed_one_level_at_a_time) {
    pro_handle *folder = make_folder(loop, "folder");
    GIVES(pro_make_directory(folder, "a/b", 0700), PRO_ENOENT);
    DOES(pro_make_directory(folder, "a", 0700));
    GIVES(pro_make_directory(folder, "a", 0700), PRO_EEXIST);
    CHECK_EQ(info_at(folder, "a").type, PRO_FILE_DIRECTORY);
    put_text(folder, "a/gr\xc3\xbc\xc3\x9f dich", "");
    GIVES(pro_remove_directory(folder, "a"), PRO_ENOTEMPTY);
    GIVES(pro_remove_directory(folder, "a/gr\xc3\xbc\xc3\x9f dich"), PRO_ENOTDIR);
    DOES(pro_unlink(folder, "a/gr\xc3\xbc\xc3\x9f dich"));
    CHECK(RUN(pro_unlink(folder, "a")).error);
    DOES(pro_remove_directory(folder, "a"));
    GIVES(pro_unlink(folder, "a"), PRO_ENOENT);
    CHECK_EQ(count_entries(folder), 0);
}

TEST(names, renaming_replaces_unless_told_otherwise) {
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    put_text(here, "one", "1");
    put_text(here, "two", "2");
    put_text(there, "old", "0");
    char from[] = "one", to[] = "old";
    probe *renaming = start(loop, pro_rename(here, from, there, to, 0));
    from[0] = to[0] = '?';
    CHECK_OK(finish(renaming));
    CHECK(!exists(here, "one"));
    GIVES(pro_rename(here, "two", there, "old", PRO_RENAME_NO_REPLACE | PRO_RENAME_EXCHANGE),
          PRO_EINVAL);
    CHECK_ERROR(run_or_skip(loop, pro_rename(here, "two", there, "old", PRO_RENAME_NO_REPLACE)),
                PRO_EEXIST);
    expect_file_text(there, "old", "1");
    DOES(pro_rename(here, "two", NULL, test_path("here/new"), PRO_RENAME_NO_REPLACE));
    CHECK_OK(run_or_skip(loop, pro_rename(here, "new", there, "old", PRO_RENAME_EXCHANGE)));
    expect_file_text(here, "new", "1");
    expect_file_text(there, "old", "2");
    GIVES(pro_rename(here, "new", there, "missing", PRO_RENAME_EXCHANGE), PRO_ENOENT);
}

TEST(names, a_link_is_the_same_file) {
    pro_handle *folder = make_folder(loop, "folder");
    put_text(folder, "file", "abc");
    DOES(pro_link(folder, "file", folder, "link"));
    GIVES(pro_link(folder, "file", folder, "link"), PRO_EEXIST);
    CHECK_EQ(info_at(folder, "link").inode, info_at(folder, "file").inode);
    CHECK_EQ(info_at(folder, "link").links, 2);
    DOES(pro_unlink(folder, "file"));
    expect_file_text(folder, "link", "abc");
}

TEST(names, bad_arguments_and_closed_directories_change_nothing) {
    pro_handle *folder = make_folder(loop, "folder"), *closed = make_folder(loop, "closed");
    pro_handle *file = make_file(folder, "file", "abc", 3);
    DOES(pro_close(closed));
    pro_request invalid[] = {pro_unlink(folder, NULL),
                             pro_make_directory(folder, "new", 010000),
                             pro_make_special(folder, "new", PRO_FILE_REGULAR, 0600, 0),
                             pro_rename(folder, "file", folder, NULL, 0),
                             pro_symlink(NULL, folder, "new"),
                             pro_read_link(folder, "file", NULL, 8),
                             pro_list(folder, ".", PRO_OPEN_CREATE),
                             pro_replace_file(folder, "file", NULL, 1, 0600),
                             pro_set_permissions(file, 010000),
                             pro_set_times(file, &(pro_timestamp){0, PRO_SECOND}, NULL),
                             pro_set_times_at(folder, "file", PRO_OPEN_BENEATH, NULL, NULL),
                             pro_copy_attributes(file, NULL, PRO_COPY_TIMES)};
    for (size_t i = 0; i < COUNT_OF(invalid); i++)
        if (finish(start(loop, invalid[i])).error != PRO_EINVAL)
            FAIL("request %d was not refused", (int)i);
    GIVES(pro_unlink(file, "file"), PRO_ENOTDIR);
    GIVES(pro_make_directory(closed, "new", 0700), PRO_ECLOSED);
    GIVES(pro_rename(folder, "file", closed, "new", 0), PRO_ECLOSED);
    GIVES(pro_replace_file(folder, "", "", 0, 0600), PRO_ENOENT);
    CHECK_EQ(count_entries(folder), 1);
    expect_file_text(folder, "file", "abc");
}

TEST(names, running_out_of_memory_at_any_point_changes_nothing) {
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    put_text(here, "file", "abc");
    for (uint64_t allowed = 0; exists(here, "file"); allowed++) {
        pro_loop *cold = test_loop(NULL);
        pro_handle *from = open_handle(cold, pro_open(test_path("here"), PRO_OPEN_DIRECTORY, 0));
        pro_handle *to = open_handle(cold, pro_open(test_path("there"), PRO_OPEN_DIRECTORY, 0));
        memory_fail_after(allowed);
        pro_result moved = pro_block_on(cold, pro_rename(from, "file", to, "file", 0));
        memory_restore();
        CHECK_ERROR(moved, exists(there, "file") ? 0 : PRO_ENOMEM);
        CHECK_OK(pro_loop_destroy(cold));
    }
}

enum {
    MANY = 600 /* more than two batches */
};

/* Links, because they cost less than files. Each name is its number. */
static pro_handle *crowded_folder(pro_loop *loop) {
    pro_handle *folder = make_folder(loop, "crowded");
    put_text(folder, "0", "abc");
    probe *links[MANY];
    for (int i = 1; i < MANY; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", i);
        links[i] = start(loop, pro_link(folder, "0", folder, name));
    }
    for (int i = 1; i < MANY; i++)
        CHECK_OK(finish(links[i]));
    return folder;
}

TEST(list, streams_every_name_once) {
    pro_handle *folder = crowded_folder(loop);
    pro_stream *entries;
    CHECK_OK(pro_stream_create(loop, pro_list(folder, ".", PRO_LIST_INFO), 8, &entries));
    bool seen[MANY] = {0};
    for (int i = 0; i < MANY; i++) {
        pro_result next = RUN(pro_next(entries));
        CHECK_OK(next);
        const pro_entry *entry = next.pointer;
        unsigned long number = strtoul(entry->name, NULL, 10);
        CHECK(number < MANY && !seen[number]);
        seen[number] = true;
        CHECK(!entry->error && entry->info.type == PRO_FILE_REGULAR && entry->info.size == 3);
        pro_result_release(&next);
    }
    GIVES(pro_next(entries), PRO_EOF);
    RUN(pro_stream_finish(entries));
}

static void pause_at_each(pro_op *op, pro_result result, void *arg) {
    probe_record(op, result, arg);
    if (result.more)
        pro_pause(op);
}

TEST(list, waits_while_paused_and_ends_with_its_directory) {
    pro_handle *folder = crowded_folder(loop);
    probe *listing = test_alloc(sizeof *listing);
    listing->loop = loop;
    CHECK_OK(pro_submit(loop, &listing->op, pro_list(folder, ".", 0), pause_at_each, listing));
    for (unsigned count = 1; count < MANY / 2; count++) {
        pro_resume(&listing->op);
        RUN_UNTIL(loop, listing->results >= count);
        CHECK_OK(pro_loop_run_once(loop, 0));
        CHECK_EQ(listing->results, count);
    }
    DOES(pro_close(folder));
    CHECK_ERROR(finish(listing), PRO_ECANCELED);
}

TEST(list, says_why_it_cannot_and_an_entry_outlives_the_loop) {
    pro_handle *folder = make_folder(loop, "folder");
    put_text(folder, "file", "");
    CHECK_ERROR(finish(start(loop, pro_list(folder, "missing", 0))), PRO_ENOENT);
    CHECK_ERROR(finish(start(loop, pro_list(folder, "file", 0))), PRO_ENOTDIR);
    CHECK_ERROR(finish(start(loop, pro_list(folder, "..", PRO_OPEN_BENEATH))), PRO_EOUTSIDE);

    pro_stream *entries;
    CHECK_OK(pro_stream_create(loop, pro_list(NULL, test_path(""), 0), 1, &entries));
    pro_result first = RUN(pro_next(entries));
    CHECK_OK(first);
    uint64_t inode = info_of(folder).inode;
    RUN(pro_stream_finish(entries));
    CHECK_OK(pro_loop_destroy(loop));
    const pro_entry *entry = first.pointer;
    CHECK_TEXT(entry->name, "folder");
    CHECK_EQ(entry->info.type, PRO_FILE_DIRECTORY);
    CHECK_EQ(entry->info.inode, inode);
    pro_result_release(&first);
}

TEST(replace, creates_or_replaces_and_leaves_nothing_else) {
    SKIP_UNDER_WINE("cannot replace a file that is open");
    pro_handle *folder = make_folder(loop, "folder");
    CHECK_BYTES(RUN(pro_replace_file(folder, "file", "the old", 7, 0600)), 7);
    pro_handle *reader = open_in(folder, "file", PRO_OPEN_READ);
    CHECK_BYTES(RUN(pro_replace_file(NULL, test_path("folder/file"), "new", 3, 0600)), 3);
    expect_text(reader, "the old");
    expect_file_text(folder, "file", "new");
    DOES(pro_replace_file(folder, "file", NULL, 0, 0600));
    expect_file_text(folder, "file", "");
    DOES(pro_make_directory(folder, "inner", 0700));
    GIVES(pro_replace_file(folder, "inner", "x", 1, 0600), PRO_EISDIR);
    GIVES(pro_replace_file(folder, "inner/", "x", 1, 0600), PRO_EISDIR);
    GIVES(pro_replace_file(folder, "missing/file", "x", 1, 0600), PRO_ENOENT);
    CHECK_EQ(count_entries(folder), 2);
}

TEST(replace, a_reader_sees_one_whole_version_while_writers_race) {
    SKIP_UNDER_WINE("cannot replace a file that is open");
    enum {
        WRITERS = 6,
        SIZE = 100000
    };
    pro_handle *folder = make_folder(loop, "folder");
    char *found = test_alloc(SIZE + 1);
    DOES(pro_replace_file(folder, "file", found, SIZE, 0600));
    probe *writers[WRITERS];
    for (int i = 0; i < WRITERS; i++) {
        const char *version = memset(test_alloc(SIZE), 'a' + i, SIZE);
        writers[i] = start(loop, pro_replace_file(folder, "file", version, SIZE, 0600));
    }
    for (int i = 0; i < WRITERS; i += writers[i]->finals != 0) {
        pro_result opened = RUN(pro_open_at(folder, "file", PRO_OPEN_READ, 0, NULL));
        CHECK_OK(opened);
        CHECK_BYTES(RUN(pro_read_at(opened.handle, found, SIZE + 1, 0)), SIZE);
        CHECK_MEMORY(found, found + 1, SIZE - 1);
        pro_result_release(&opened);
    }
    for (int i = 0; i < WRITERS; i++)
        CHECK_BYTES(finish(writers[i]), SIZE);
    CHECK(found[0] >= 'a');
    CHECK_EQ(count_entries(folder), 1);
}
