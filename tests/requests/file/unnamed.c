/* Files without a name, and naming an open file. */
#include "storage.h"

#define UNNAMED (READ_WRITE | PRO_OPEN_UNNAMED)

static pro_handle *make_unnamed(pro_handle *folder, const char *path, unsigned flags) {
    pro_loop *loop = pro_handle_loop(folder);
    pro_result opened = run_or_skip(loop, pro_open_at(folder, path, UNNAMED | flags, 0640, NULL));
    CHECK_OK(opened);
    DOES(pro_write(opened.handle, "abc", 3));
    return keep(opened.handle);
}

TEST(unnamed, is_in_no_directory_until_it_is_linked) {
    pro_handle *folder = make_folder(loop, "folder");
    DOES(pro_close(make_unnamed(folder, ".", 0)));
    pro_handle *file = make_unnamed(folder, ".", 0);
    CHECK_EQ(count_entries(folder), 0);
    CHECK_EQ(info_of(file).links, 0);

    put_text(folder, "taken", "other");
    GIVES(pro_link_handle(file, folder, "taken"), PRO_EEXIST);
    GIVES(pro_link_handle(file, folder, "absent/name"), PRO_ENOENT);
    DOES(pro_link_handle(file, folder, "name"));
    DOES(pro_link_handle(file, NULL, test_path("folder/again")));
    DOES(pro_close(file));
    expect_file_text(folder, "name", "abc");
    expect_file_text(folder, "taken", "other");
    pro_file_info info = info_at(folder, "again");
    CHECK(info.links == 2 && (info.permissions & ~0040U) == 0600);
}

TEST(unnamed, a_file_that_has_lost_its_name_gets_no_other) {
    NEED(PRO_HAS_UNNAMED_FILES);
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    DOES(pro_unlink(folder, "file"));
    GIVES(pro_link_handle(file, folder, "file"), PRO_ENOENT);
}

TEST(unnamed, stays_beneath_a_directory) {
    pro_handle *folder = make_folder(loop, "folder");
    DOES(pro_make_directory(folder, "inner", 0700));
    make_unnamed(folder, "inner", PRO_OPEN_BENEATH);
    GIVES(pro_open_at(folder, "..", UNNAMED | PRO_OPEN_BENEATH, 0600, NULL), PRO_EOUTSIDE);
}

TEST(unnamed, bad_arguments_are_named) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    GIVES(pro_open_at(folder, ".", PRO_OPEN_UNNAMED, 0600, NULL), PRO_EINVAL);
    GIVES(pro_open_at(folder, ".", UNNAMED | PRO_OPEN_EXCLUSIVE, 0600, NULL), PRO_EINVAL);
    GIVES(pro_link_handle(NULL, folder, "name"), PRO_EINVAL);
    GIVES(pro_link_handle(file, folder, NULL), PRO_EINVAL);
    bool has = pro_capabilities() & PRO_HAS_UNNAMED_FILES;
    GIVES(pro_open_at(folder, "file", UNNAMED, 0600, NULL), has ? PRO_ENOTDIR : PRO_ENOTSUP);
    GIVES(pro_link_handle(file, folder, "file"), has ? PRO_EEXIST : PRO_ENOTSUP);
}
