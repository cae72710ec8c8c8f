/* Free space, and starting write-back. */
#include "storage.h"

TEST(volume, has_room_for_the_test_that_runs_on_it) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_volume_info of_folder, of_file;
    memset(&of_folder, 0xff, sizeof of_folder);
    DOES(pro_stat_volume(folder, &of_folder));
    DOES(pro_stat_volume(make_file(folder, "file", "x", 1), &of_file));
    CHECK(of_folder.available_size > 0 && of_folder.available_size <= of_folder.free_size);
    CHECK_LE(of_folder.free_size, of_folder.total_size);
    CHECK_GE(of_folder.block_size, 512);
    CHECK_EQ(of_file.block_size, of_folder.block_size);
    CHECK_EQ(of_folder.flags & PRO_VOLUME_READ_ONLY, 0);
    CHECK_EQ(of_folder.reserved[6], 0);
    GIVES(pro_stat_volume(folder, NULL), PRO_EINVAL);
    GIVES(pro_stat_volume(pipe_pair(loop).near, &of_file), PRO_EINVAL);
}

TEST(writeback, takes_any_range_of_a_file) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "abc", 3);
    int expected = pro_capabilities() & PRO_HAS_WRITEBACK ? 0 : PRO_ENOTSUP;
    GIVES(pro_start_writeback(file, 0, 0), expected);
    GIVES(pro_start_writeback(file, MIB, 1), expected);
    GIVES(pro_start_writeback(file, INT64_MAX, 1), PRO_EINVAL);
    GIVES(pro_start_writeback(folder, 0, 0), PRO_EISDIR);
    DOES(pro_sync(file));
}
