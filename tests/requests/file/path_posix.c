/* Symlinks, special files, permissions and owners. */
#include "storage.h"
#include "support/posix.h"

#include <sys/stat.h>

enum {
    STRANGER = 12345
};

TEST(symlink, holds_any_target_and_is_never_cut_short) {
    pro_handle *folder = make_folder(loop, "folder");
    char target[PRO_LINK_TARGET_SIZE];
    DOES(pro_symlink("no\nwhere", folder, "link"));
    GIVES(pro_symlink("other", folder, "link"), PRO_EEXIST);
    CHECK_BYTES(RUN(pro_read_link(folder, "link", target, 9)), 8);
    CHECK_TEXT(target, "no\nwhere");
    GIVES(pro_read_link(folder, "link", target, 8), PRO_ETOOLONG);
    CHECK_TEXT(target, "");
    GIVES(pro_read_link(folder, ".", target, sizeof target), PRO_EINVAL);
}

TEST(symlink, is_linked_replaced_and_removed_itself) {
    pro_handle *folder = make_folder(loop, "folder");
    put_text(folder, "file", "kept");
    DOES(pro_symlink("file", folder, "link"));
    DOES(pro_link(folder, "link", folder, "twin"));
    CHECK_EQ(info_at(folder, "twin").type, PRO_FILE_SYMLINK);
    DOES(pro_copy_file(folder, "link", folder, "copy", 0));
    CHECK_EQ(info_at(folder, "copy").type, PRO_FILE_REGULAR);
    GIVES(pro_copy_file(folder, "file", folder, "link", PRO_COPY_REPLACE), PRO_EINVAL);
    DOES(pro_replace_file(folder, "twin", "new", 3, 0600));
    CHECK_EQ(info_at(folder, "twin").type, PRO_FILE_REGULAR);
    DOES(pro_unlink(folder, "link"));
    expect_file_text(folder, "file", "kept");
}

TEST(special, a_named_pipe_is_made_but_neither_replaced_nor_copied) {
    pro_handle *folder = make_folder(loop, "folder");
    put_text(folder, "file", "abc");
    DOES(pro_make_special(folder, "pipe", PRO_FILE_PIPE, 0600, 0));
    GIVES(pro_replace_file(folder, "pipe", "x", 1, 0600), PRO_ENOTSUP);
    GIVES(pro_copy_file(folder, "pipe", folder, "copy", 0), PRO_ENOTSUP);
    GIVES(pro_copy_file(folder, "file", folder, "pipe", PRO_COPY_REPLACE), PRO_ENOTSUP);
    CHECK_EQ(info_at(folder, "pipe").type, PRO_FILE_PIPE);
    CHECK_EQ(count_entries(folder), 2);
}

TEST(names, a_directory_handle_follows_its_directory) {
    pro_handle *folder = make_folder(loop, "before");
    DOES(pro_rename(NULL, test_path("before"), NULL, test_path("after"), 0));
    put_text(folder, "\xff\n", "any bytes");
    CHECK_EQ(access(test_path("after/\xff\n"), F_OK), 0);
}

TEST(attributes, the_umask_applies_to_new_files_only) {
    umask(027);
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "abc", 3);
    DOES(pro_set_permissions(file, 0666));
    DOES(pro_make_directory(folder, "inner", 0777));
    DOES(pro_copy_file(folder, "file", folder, "masked", 0));
    DOES(pro_copy_file(folder, "file", folder, "exact", PRO_COPY_PERMISSIONS));
    DOES(pro_replace_file(folder, "new", "x", 1, 0666));
    DOES(pro_replace_file(folder, "file", "x", 1, 0600));
    CHECK_EQ(info_at(folder, "inner").permissions & 0777, 0750);
    CHECK_EQ(info_at(folder, "masked").permissions, 0640);
    CHECK_EQ(info_at(folder, "exact").permissions, 0666);
    CHECK_EQ(info_at(folder, "new").permissions, 0640);
    CHECK_EQ(info_at(folder, "file").permissions, 0666);
    DOES(pro_set_permissions_at(folder, "new", 0407));
    CHECK_EQ(info_at(folder, "new").permissions, 0407);
}

TEST(attributes, each_time_is_set_or_left_alone) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    DOES(pro_symlink("file", folder, "link"));
    pro_timestamp accessed = {100, 1000}, modified = {200, 2000};
    probe *setting = start(loop, pro_set_times(file, &accessed, &modified));
    accessed = modified = (pro_timestamp){300, 0};
    CHECK_OK(finish(setting));
    DOES(pro_set_times_at(folder, "link", PRO_OPEN_NO_FOLLOW, NULL, &modified));
    CHECK_EQ(info_at(folder, "link").modified.seconds, 300);
    pro_file_info info = info_of(file);
    CHECK(info.accessed.seconds == 100 && info.accessed.nanoseconds == 1000);
    CHECK(info.modified.seconds == 200 && info.modified.nanoseconds == 2000);
    DOES(pro_set_times_at(folder, "link", 0, &(pro_timestamp){0, PRO_TIMESTAMP_NOW}, NULL));
    CHECK_GE(info_of(file).accessed.seconds, info.changed.seconds);
    CHECK_EQ(info_of(file).modified.seconds, 200);
}

TEST(attributes, set_id_bits_are_copied_only_along_with_the_owner) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    pro_file_info model = info_of(file);
    model.permissions = 04755;
    DOES(pro_copy_attributes(file, &model, PRO_COPY_PERMISSIONS));
    CHECK_EQ(info_of(file).permissions, 04755);
    model.owner++;
    DOES(pro_copy_attributes_at(folder, "file", 0, &model, PRO_COPY_PERMISSIONS));
    CHECK_EQ(info_of(file).permissions, 0755);
    DOES(pro_copy_attributes(file, &model, PRO_COPY_PERMISSIONS | PRO_COPY_OWNER));
    CHECK_EQ(info_of(file).permissions, info_of(file).owner == model.owner ? 04755 : 0755);

    model.permissions = 0600;
    DOES(pro_symlink("file", folder, "link"));
    DOES(pro_copy_attributes_at(folder, "link", PRO_OPEN_NO_FOLLOW, &model, PRO_COPY_PERMISSIONS));
    CHECK_EQ(info_of(file).permissions & 0777, 0755);
}

TEST(attributes, an_owner_is_set_copied_and_passed_on) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    uint32_t group = info_of(file).group;
    if (fchown((int)pro_handle_fd(file), STRANGER + 1, group) != 0) {
        CHECK(RUN(pro_set_owner(file, STRANGER, PRO_SAME_ID)).error);
        SKIP("only root may give a file away");
    }
    DOES(pro_set_owner(file, STRANGER, PRO_SAME_ID));
    CHECK(info_of(file).owner == STRANGER && info_of(file).group == group);
    DOES(pro_set_owner_at(folder, "file", 0, PRO_SAME_ID, STRANGER));
    DOES(pro_copy_file(folder, "file", folder, "copy", PRO_COPY_OWNER));
    DOES(pro_replace_file(folder, "copy", "x", 1, 0600));
    CHECK(info_at(folder, "copy").owner == STRANGER && info_at(folder, "copy").group == STRANGER);
}

TEST(copy_files, makes_do_with_two_descriptors) {
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    pro_copy_item items[] = {{.from = "a", .to = "a"},
                             {.from = "b", .to = "b"},
                             {.from = "c", .to = "c"},
                             {.from = "d", .to = "d"}};
    for (size_t i = 0; i < 4; i++)
        put_text(here, items[i].from, items[i].from);
    settle(loop);
    allow_descriptors(1);
    CHECK_BYTES(RUN(pro_copy_files(here, there, items, 4, 0)), 0);
    CHECK_EQ(items[3].error, PRO_EMFILE);
    allow_descriptors(2);
    CHECK_BYTES(RUN(pro_copy_files(here, there, items, 4, 0)), 4);
    allow_descriptors(64);
    for (size_t i = 0; i < 4; i++)
        expect_file_text(there, items[i].to, items[i].from);
}

/* The sources are read ahead, closed to make room for a destination, and opened again. */
TEST(copy_files, keeps_access_times_when_short_of_descriptors) {
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"};
    enum {
        COUNT = sizeof names / sizeof *names
    };
    pro_handle *here = make_folder(loop, "here"), *there = make_folder(loop, "there");
    pro_timestamp accessed = {1000000000, 0};
    pro_copy_item items[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        put_text(here, names[i], names[i]);
        DOES(pro_set_times_at(here, names[i], 0, &accessed, NULL));
        items[i] = (pro_copy_item){.from = names[i], .to = names[i]};
    }
    settle(loop);
    allow_descriptors(COUNT + 1);
    CHECK_BYTES(RUN(pro_copy_files(here, there, items, COUNT, PRO_COPY_TIMES)), COUNT);
    allow_descriptors(64);
    for (size_t i = 0; i < COUNT; i++)
        CHECK_EQ(info_at(there, names[i]).accessed.seconds, accessed.seconds);
}
