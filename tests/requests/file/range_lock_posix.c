/* Range locks against the fcntl locks that SQLite's own VFS and other programs take. */
#include "storage.h"

#include <fcntl.h>
#include <unistd.h>

static int lock_byte(int fd, off_t offset) {
    return fcntl(
        fd, F_SETLK,
        &(struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1});
}

TEST(range_lock, conflicts_with_fcntl_locks_both_ways) {
    NEED(PRO_HAS_RANGE_LOCKS);
    pro_handle *file = make_file(make_folder(loop, "folder"), "file", "", 0);
    int fd = open(test_path("folder/file"), O_RDWR | O_CLOEXEC);
    CHECK_EQ(lock_byte(fd, 7), 0);
    GIVES(pro_test_lock_range(file, 7, 1, PRO_LOCK_SHARED), PRO_ELOCKED);
    DOES(pro_lock_range(file, 8, 1, PRO_LOCK_SHARED));
    CHECK_EQ(lock_byte(fd, 8), -1);
    CHECK_EQ(close(fd), 0);
    DOES(pro_lock_range(file, 7, 1, 0));
}
