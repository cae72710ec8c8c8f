/* A real buffered write that is stuck in the kernel: its memory belongs to a userfaultfd that
 * nobody serves. io_uring queues the writes of every file with the same hash behind it. */
#include "support/common.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    FILES = 256 /* the kernel has 64 hashes, so some of these nearly always share the stuck one's */
};

BARE_TEST(stuck_write, holds_up_no_write_on_another_device) {
    need_real_system("userfaultfd");
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    void *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(page != MAP_FAILED);
    int faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK);
    struct uffdio_register range = {{(uintptr_t)page, size}, UFFDIO_REGISTER_MODE_MISSING, 0};
    if (faults < 0 || ioctl(faults, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) ||
        ioctl(faults, UFFDIO_REGISTER, &range))
        SKIP("userfaultfd needs CAP_SYS_PTRACE");

    pro_loop *loop = test_loop(NULL);
    char name[32];
    int memory_file = memfd_create("stuck", MFD_CLOEXEC);
    snprintf(name, sizeof name, "/proc/self/fd/%d", memory_file);
    pro_handle *bad = open_handle(loop, pro_open(name, PRO_OPEN_WRITE, 0));
    CHECK_EQ(close(memory_file), 0);
    pro_request writes[FILES];
    for (int i = 0; i < FILES; i++) {
        snprintf(name, sizeof name, "%d", i);
        writes[i] = pro_write_at(file_with(loop, name, "", 0), "x", 1, 0);
    }

    probe *stuck = start(loop, pro_write_at(bad, page, size, 0));
    POLL_UNTIL(loop, poll(&(struct pollfd){faults, POLLIN, 0}, 1, 0) > 0);
    CHECK_OK(pro_block_on(loop, pro_all(writes, NULL, FILES)));
    CHECK_EQ(stuck->finals, 0);

    CHECK_EQ(close(faults), 0);
    CHECK_BYTES(finish(stuck), size);
    CHECK_EQ(munmap(page, size), 0);
}
