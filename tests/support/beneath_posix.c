#include "common.h"
#include "posix.h"

#include <sys/stat.h>

void check_opens_only_beneath(pro_loop *loop) {
    CHECK_EQ(mkdir(test_path("root"), 0700), 0);
    CHECK_EQ(mkdir(test_path("root/sub"), 0700), 0);
    file_with(loop, "outside", "no", 2);
    file_with(loop, "root/inside", "yes", 3);
    CHECK_EQ(symlink("../outside", test_path("root/up")), 0);
    CHECK_EQ(symlink(test_path("outside"), test_path("root/absolute")), 0);
    CHECK_EQ(symlink("../..", test_path("root/sub/top")), 0);
    CHECK_EQ(symlink("../new", test_path("root/dangling")), 0);
    CHECK_EQ(symlink("../inside", test_path("root/sub/link")), 0);
    CHECK_EQ(symlink("circle", test_path("root/circle")), 0);
    pro_handle *root = open_handle(loop, pro_open(test_path("root"), PRO_OPEN_DIRECTORY, 0));
    const char *outside[] = {
        "../outside", "..",       "sub/../../outside", "../root/inside",
        "up",         "absolute", "sub/top/outside",   test_path("root/inside")};
    for (size_t i = 0; i < COUNT_OF(outside); i++)
        CHECK_GIVES(loop, pro_open_at(root, outside[i], PRO_OPEN_BENEATH, 0, NULL), PRO_EOUTSIDE);
    CHECK_GIVES(loop, pro_open_at(root, "dangling", PRO_OPEN_BENEATH | PRO_OPEN_CREATE, 0600, NULL),
                PRO_EOUTSIDE);
    CHECK_GIVES(loop, pro_open_at(root, "circle", PRO_OPEN_BENEATH, 0, NULL), PRO_ELOOP);
    const char *inside[] = {"inside", "./sub//../inside", "sub/link"};
    for (size_t i = 0; i < COUNT_OF(inside); i++)
        expect_text(open_handle(loop, pro_open_at(root, inside[i], PRO_OPEN_BENEATH, 0644, NULL)),
                    "yes");
}
