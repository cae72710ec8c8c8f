/* What the library says of a volume and its cache, against what the kernel says. */
#include "storage.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

TEST(volume, agrees_with_statvfs) {
    pro_volume_info info;
    struct statvfs expected;
    DOES(pro_stat_volume(make_folder(loop, "folder"), &info));
    CHECK_EQ(statvfs(test_path("folder"), &expected), 0);
    CHECK_EQ(info.total_size, (uint64_t)expected.f_blocks * expected.f_frsize);
    CHECK_EQ(info.name_max, expected.f_namemax);
}

/* 0 if the device has no such limit. */
static uint64_t limit_of(pro_loop *loop, uint64_t device, const char *name) {
    pro_result text = {.error = PRO_ENOENT};
    for (int up = 0; up < 2 && text.error; up++) {
        char path[128];
        snprintf(path, sizeof path, "/sys/dev/block/%u:%u/%squeue/%s", major(device), minor(device),
                 up ? "../" : "", name);
        text = RUN(pro_read_file(path, 0));
    }
    uint64_t limit = text.error ? 0 : strtoull(text.pointer, NULL, 10);
    pro_result_release(&text);
    return limit;
}

TEST(volume, has_the_limits_of_its_device) {
    pro_handle *folder = make_folder(loop, "folder");
    uint64_t device = info_of(folder).device;
    if (!limit_of(loop, device, "logical_block_size"))
        SKIP("the file system is on no block device");
    pro_volume_info info;
    DOES(pro_stat_volume(folder, &info));
    CHECK_EQ(info.logical_sector_size, limit_of(loop, device, "logical_block_size"));
    CHECK_EQ(info.physical_sector_size, limit_of(loop, device, "physical_block_size"));
    CHECK_EQ(info.max_transfer_size, limit_of(loop, device, "max_sectors_kb") * 1024);
    CHECK_EQ(info.queue_depth, limit_of(loop, device, "nr_requests"));
    CHECK_EQ(!!(info.flags & PRO_VOLUME_ROTATIONAL), limit_of(loop, device, "rotational"));
}

TEST(volume, without_a_device_has_no_limits) {
    need_real_system("/proc");
    pro_volume_info info;
    DOES(pro_stat_volume(open_handle(loop, pro_open("/proc", PRO_OPEN_DIRECTORY, 0)), &info));
    CHECK(!info.total_size && !info.logical_sector_size && !info.queue_depth && info.name_max);
}

/* Asks cachestat, which is newer than some C libraries' headers. */
static uint64_t dirty_pages(pro_handle *file, uint64_t offset, uint64_t size) {
    enum {
        SYSTEM_CALL = 451,
        DIRTY = 1
    };
    uint64_t range[] = {offset, size}, counts[5];
    if (syscall(SYSTEM_CALL, (long)pro_handle_fd(file), range, counts, 0L) < 0)
        SKIP("the kernel does not say which pages are dirty");
    return counts[DIRTY];
}

/* The kernel may clean pages by itself at any time, so only their being clean is checked. */
TEST(writeback, leaves_no_dirty_page_and_neither_does_a_durable_write) {
    pro_handle *file =
        make_file(make_folder(loop, "folder"), "file", test_pattern(2 * BLOCK), 2 * BLOCK);
    if (!dirty_pages(file, 0, 0))
        SKIP("the file system keeps no dirty pages");
    DOES(pro_start_writeback(file, 0, 0));
    CHECK_EQ(dirty_pages(file, 0, 0), 0);

    char text[] = "x";
    DOES(pro_write_with(pro_write_at(file, text, 1, 0), PRO_WRITE_DURABLE));
    CHECK_EQ(dirty_pages(file, 0, 1), 0);
    DOES(pro_write_with(pro_writev(file, &(pro_iovec){text, 1}, 1), PRO_WRITE_DURABLE));
    CHECK_EQ(dirty_pages(file, 0, 1), 0);
    DOES(pro_write_at(file, text, 1, 8 * MIB));
    DOES(pro_write_with(pro_write_at(file, text, 1, 0), PRO_WRITE_SYNC));
    CHECK_EQ(dirty_pages(file, 0, 0), 0);
}
