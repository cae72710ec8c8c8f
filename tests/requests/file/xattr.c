/* Extended attributes. */
#include "storage.h"

#include <stdio.h>

/* Skips the test where files have no attributes. */
static pro_handle *tagged_file(pro_handle *folder) {
    pro_handle *file = make_file(folder, "file", "", 0);
    CHECK_OK(run_or_skip(pro_handle_loop(folder), pro_set_xattr(file, "user.tag", "r\0d", 3, 0)));
    return file;
}

/* A security module may add names of its own. */
static unsigned count_named(const char *names, pro_result listed, const char *prefix) {
    CHECK_OK(listed);
    unsigned count = 0;
    for (const char *name = names; name < names + listed.bytes; name += strlen(name) + 1)
        count += !strncmp(name, prefix, strlen(prefix));
    return count;
}

TEST(xattr, is_set_read_listed_and_removed_by_handle) {
    pro_handle *file = tagged_file(make_folder(loop, "in"));
    char text[256];
    CHECK_BYTES(RUN(pro_get_xattr(file, "user.tag", text, 3)), 3);
    CHECK_MEMORY(text, "r\0d", 3);
    GIVES(pro_set_xattr(file, "user.tag", "x", 1, PRO_XATTR_CREATE), PRO_EEXIST);
    DOES(pro_set_xattr(file, "user.tag", "green", 5, 0));
    CHECK_BYTES(RUN(pro_get_xattr(file, "user.tag", text, sizeof text)), 5);
    DOES(pro_set_xattr(file, "user.empty", NULL, 0, PRO_XATTR_CREATE));
    CHECK_BYTES(RUN(pro_get_xattr(file, "user.empty", text, sizeof text)), 0);
    CHECK_EQ(count_named(text, RUN(pro_list_xattrs(file, text, sizeof text)), "user."), 2);

    DOES(pro_remove_xattr(file, "user.tag"));
    GIVES(pro_remove_xattr(file, "user.tag"), PRO_ENOATTR);
    GIVES(pro_get_xattr(file, "user.tag", text, sizeof text), PRO_ENOATTR);
    CHECK_EQ(count_named(text, RUN(pro_list_xattrs(file, text, sizeof text)), "user."), 1);
}

TEST(xattr, no_room_asks_for_the_length_and_too_little_is_an_error) {
    pro_handle *file = tagged_file(make_folder(loop, "in"));
    char text[256];
    CHECK_BYTES(RUN(pro_get_xattr(file, "user.tag", NULL, 0)), 3);
    GIVES(pro_get_xattr(file, "user.tag", text, 2), PRO_ETOOLONG);
    size_t length = (size_t)RUN(pro_list_xattrs(file, NULL, 0)).bytes;
    CHECK_GE(length, sizeof "user.tag");
    CHECK_BYTES(RUN(pro_list_xattrs(file, text, length)), length);
    GIVES(pro_list_xattrs(file, text, length - 1), PRO_ETOOLONG);
}

TEST(xattr, by_name_starts_from_the_directory_and_copies_its_arguments) {
    pro_handle *folder = make_folder(loop, "in");
    pro_handle *file = tagged_file(folder);
    char path[] = "file", name[] = "user.other", text[256];
    probe *setting = start(loop, pro_set_xattr_at(folder, path, 0, name, "12", 2));
    path[0] = name[5] = '?';
    CHECK_OK(finish(setting));
    CHECK_BYTES(RUN(pro_get_xattr(file, "user.other", text, sizeof text)), 2);
    CHECK_BYTES(RUN(pro_get_xattr_at(NULL, test_path("in/file"), 0, "user.tag", text, 3)), 3);
    DOES(pro_remove_xattr_at(folder, "file", PRO_OPEN_NO_FOLLOW, "user.tag"));
    pro_result listed = RUN(pro_list_xattrs_at(folder, "file", 0, text, sizeof text));
    CHECK_EQ(count_named(text, listed, "user."), 1);
    GIVES(pro_get_xattr_at(folder, "file", 0, "user.tag", NULL, 0), PRO_ENOATTR);
    GIVES(pro_get_xattr_at(folder, "absent", 0, "user.tag", NULL, 0), PRO_ENOENT);
    GIVES(pro_list_xattrs_at(folder, "", 0, NULL, 0), PRO_ENOENT);

    DOES(pro_set_xattr_at(folder, ".", 0, "user.own", "1", 1));
    CHECK_BYTES(RUN(pro_get_xattr(folder, "user.own", NULL, 0)), 1);
}

TEST(xattr, follows_a_symlink_unless_told_not_to) {
    NEED(PRO_HAS_SYMLINKS);
    pro_handle *folder = make_folder(loop, "in");
    pro_handle *file = tagged_file(folder);
    DOES(pro_symlink("file", folder, "link"));
    char text[256];
    CHECK_BYTES(RUN(pro_get_xattr_at(folder, "link", 0, "user.tag", NULL, 0)), 3);
    GIVES(pro_get_xattr_at(folder, "link", PRO_OPEN_NO_FOLLOW, "user.tag", NULL, 0), PRO_ENOATTR);
    pro_result own = RUN(pro_list_xattrs_at(folder, "link", PRO_OPEN_NO_FOLLOW, text, sizeof text));
    CHECK_EQ(count_named(text, own, "user."), 0);
    CHECK(RUN(pro_remove_xattr_at(folder, "link", PRO_OPEN_NO_FOLLOW, "user.tag")).error);
    /* Linux refuses this on a symlink, and other systems do not. */
    RUN(pro_set_xattr_at(folder, "link", PRO_OPEN_NO_FOLLOW, "user.tag", "changed", 7));
    CHECK_BYTES(RUN(pro_get_xattr(file, "user.tag", NULL, 0)), 3);
    DOES(pro_remove_xattr_at(folder, "link", 0, "user.tag"));
    GIVES(pro_get_xattr(file, "user.tag", NULL, 0), PRO_ENOATTR);
}

TEST(xattr, many_are_set_at_once) {
    enum {
        COUNT = 50
    };
    pro_handle *file = tagged_file(make_folder(loop, "in"));
    probe *settings[COUNT];
    char text[COUNT * 16];
    for (int i = 0; i < COUNT; i++) {
        snprintf(text, sizeof text, "user.n%d", i);
        settings[i] = start(loop, pro_set_xattr(file, text, "v", 1, PRO_XATTR_CREATE));
    }
    for (int i = 0; i < COUNT; i++)
        CHECK_OK(finish(settings[i]));
    CHECK_EQ(count_named(text, RUN(pro_list_xattrs(file, text, sizeof text)), "user.n"), COUNT);
}

TEST(xattr, bad_arguments_are_named) {
    pro_handle *folder = make_folder(loop, "in");
    pro_handle *file = make_file(folder, "file", "", 0);
    char name[PRO_XATTR_NAME_MAX + 2] = {0};
    GIVES(pro_get_xattr(file, name, NULL, 0), PRO_EINVAL);
    memset(name, 'n', sizeof name - 1);
    GIVES(pro_get_xattr(file, name, NULL, 0), PRO_ENAMETOOLONG);
    GIVES(pro_remove_xattr(file, NULL), PRO_EINVAL);
    GIVES(pro_remove_xattr(NULL, "user.tag"), PRO_EINVAL);
    GIVES(pro_set_xattr(file, "user.tag", NULL, 1, 0), PRO_EINVAL);
    GIVES(pro_set_xattr(file, "user.tag", "", 0, PRO_OPEN_NO_FOLLOW), PRO_EINVAL);
    GIVES(pro_list_xattrs_at(folder, NULL, 0, NULL, 0), PRO_EINVAL);
    GIVES(pro_list_xattrs_at(folder, "file", PRO_XATTR_CREATE, NULL, 0), PRO_EINVAL);
    if (!(pro_capabilities() & PRO_HAS_XATTRS))
        GIVES(pro_list_xattrs(file, NULL, 0), PRO_ENOTSUP);
}
