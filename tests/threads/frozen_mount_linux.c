/* A real file system that stops answering, which also takes up io_uring's kernel workers. It is a
 * FUSE mount in a namespace of the test's own, where every name is a file. */
#include "support/common.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    THREADS = 4,
    FILES = 24,
    FILE_SIZE = 4096
};

typedef struct volume {
    const char *folder;
    int channel;
    test_thread *server;
    atomic_bool frozen;
    atomic_bool stopping;
    uint64_t files;
} volume;

static void reply(const volume *self, uint64_t unique, int error, const void *body, size_t size) {
    struct fuse_out_header header = {(uint32_t)(sizeof header + size), -error, unique};
    struct iovec pieces[] = {{&header, sizeof header}, {(void *)body, size}};
    CHECK(writev(self->channel, pieces, 2) >= 0 || errno == ENOENT);
}

static struct fuse_attr attributes_of(uint64_t node) {
    return (struct fuse_attr){.ino = node,
                              .size = FILE_SIZE,
                              .mode = node == FUSE_ROOT_ID ? S_IFDIR | 0700 : S_IFREG | 0600,
                              .nlink = 1};
}

#define REPLY(type, ...)                                                                           \
    reply(self, asked->unique, 0, &(struct type){__VA_ARGS__}, sizeof(struct type))

static void answer(volume *self, const struct fuse_in_header *asked) {
    uint64_t node = FUSE_ROOT_ID + ++self->files;
    switch (asked->opcode) {
    case FUSE_INIT:
        REPLY(fuse_init_out, .major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION,
              .max_write = FILE_SIZE);
        break;
    case FUSE_LOOKUP:
        REPLY(fuse_entry_out, .nodeid = node, .entry_valid = 3600, .attr_valid = 3600,
              .attr = attributes_of(node));
        break;
    case FUSE_GETATTR:
        REPLY(fuse_attr_out, .attr_valid = 3600, .attr = attributes_of(asked->nodeid));
        break;
    case FUSE_OPEN:
        REPLY(fuse_open_out, .open_flags = FOPEN_DIRECT_IO);
        break;
    case FUSE_WRITE:
        REPLY(fuse_write_out, .size = 1);
        break;
    case FUSE_READ:
        reply(self, asked->unique, 0, "x", 1);
        break;
    case FUSE_FSYNC:
    case FUSE_RELEASE:
        reply(self, asked->unique, 0, NULL, 0);
        break;
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT:
        break;
    default:
        reply(self, asked->unique, ENOSYS, NULL, 0);
    }
}

/* While frozen it reads no request, so that a kill can still end the threads that wait. */
static void serve(void *arg) {
    volume *self = arg;
    static union {
        struct fuse_in_header header;
        char bytes[FUSE_MIN_READ_BUFFER + FILE_SIZE];
    } request;
    while (!self->stopping) {
        bool has_request = poll(&(struct pollfd){self->channel, POLLIN, 0}, 1, 5) > 0;
        if (self->frozen)
            nap();
        else if (has_request && read(self->channel, &request, sizeof request) > 0)
            answer(self, &request.header);
    }
}

static void unmount(void *arg) {
    volume *self = arg;
    self->stopping = true;
    thread_join(self->server);
    close(self->channel);
    CHECK_EQ(umount2(self->folder, MNT_DETACH), 0);
}

static volume *mount_volume(void) {
    volume *self = test_alloc(sizeof *self);
    self->folder = test_path("mount");
    CHECK_EQ(mkdir(self->folder, 0700), 0);
    if (unshare(CLONE_NEWNS) || mount("none", "/", "none", MS_REC | MS_PRIVATE, NULL))
        SKIP("a mount namespace needs CAP_SYS_ADMIN");
    self->channel = open("/dev/fuse", O_RDWR | O_CLOEXEC | O_NONBLOCK);
    char options[96];
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=%u,group_id=%u", self->channel,
             getuid(), getgid());
    if (self->channel < 0 || mount("test", self->folder, "fuse", 0, options))
        SKIP("FUSE is not available");
    self->server = thread_start(serve, self);
    test_cleanup(unmount, self);
    /* The kernel learns here that a close needs no answer, so a failed test can exit. */
    CHECK_EQ(close(open(test_path("mount/first"), O_RDWR | O_CLOEXEC)), 0);
    return self;
}

typedef pro_request stuck_call(pro_handle *file, const char *new_path);

static void check_healthy_disk_goes_on(stuck_call *make) {
    volume *bad = mount_volume();
    pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = THREADS});
    pro_handle *healthy = file_with(loop, "healthy", "x", 1);
    pro_request requests[FILES];
    for (int i = 0; i < FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, "mount/%d", i);
        pro_handle *file =
            open_handle(loop, pro_open(test_path(name), PRO_OPEN_READ | PRO_OPEN_WRITE, 0));
        snprintf(name, sizeof name, "mount/new %d", i);
        requests[i] = make(file, test_path(name));
    }
    bad->frozen = true;
    probe *stuck = start(loop, pro_all(requests, NULL, FILES));
    settle(loop);

    pro_file_info info;
    CHECK_BYTES(pro_block_on(loop, pro_write_at(healthy, "y", 1, 1)), 1);
    CHECK_OK(pro_block_on(loop, pro_sync_data(healthy)));
    CHECK_OK(pro_block_on(loop, pro_stat(test_path("healthy"), &info)));
    CHECK_EQ(info.size, 2);
    open_handle(loop, pro_open(test_path("new"), PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_EQ(stuck->finals, 0);

    bad->frozen = false;
    CHECK_OK(finish(stuck));
}

static pro_request read_it(pro_handle *file, const char *new_path) {
    (void)new_path;
    return pro_read_at(file, test_alloc(1), 1, 0);
}

static pro_request write_it(pro_handle *file, const char *new_path) {
    (void)new_path;
    return pro_write_at(file, "x", 1, 0);
}

static pro_request sync_it(pro_handle *file, const char *new_path) {
    (void)new_path;
    return pro_sync(file);
}

static pro_request open_another(pro_handle *file, const char *new_path) {
    (void)file;
    return pro_open(new_path, PRO_OPEN_READ, 0);
}

BARE_TEST(frozen_mount, stuck_reads_leave_a_healthy_disk_alone) {
    check_healthy_disk_goes_on(read_it);
}

BARE_TEST(frozen_mount, so_do_stuck_writes) {
    check_healthy_disk_goes_on(write_it);
}

BARE_TEST(frozen_mount, so_do_stuck_syncs) {
    check_healthy_disk_goes_on(sync_it);
}

BARE_TEST(frozen_mount, so_do_stuck_opens) {
    check_healthy_disk_goes_on(open_another);
}
