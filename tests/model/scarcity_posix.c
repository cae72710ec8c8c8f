/* What a scarce run lives with: peers that stay stalled throughout, and spells without descriptors.
 * Neither may keep other work from finishing. */
#include "support/posix.h"
#include "world.h"

#include <stdlib.h>
#include <sys/socket.h>

enum {
    STALLED_MAX = 16,
    SPARE_DESCRIPTORS = 128
};

/* Stalled peers. Each has sent much to an echo, and never reads. */

static struct {
    pro_op receiving;
    pro_handle *echo;
    int peer;
} stalled[STALLED_MAX];

static size_t stalled_ops;

static void sent(pro_op *op, pro_result result, void *arg) {
    (void)result, (void)arg;
    free(op);
    stalled_ops--;
}

static void received(pro_op *op, pro_result result, void *echo) {
    (void)op;
    if (result.error) {
        stalled_ops--;
        return;
    }
    pro_op *sending = calloc(1, sizeof *sending);
    CHECK(sending);
    stalled_ops++;
    CHECK_OK(
        pro_submit(world.loop, sending, pro_background(pro_send(echo, result.buffer)), sent, NULL));
}

static void fill(int fd, int size) {
    CHECK_EQ(setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &size, sizeof size), 0);
    CHECK_EQ(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
    while (write(fd, world.pattern, 4096) > 0)
        continue;
}

/* So many that their shares add up to the whole pool. */
void stall_peers(void) {
    size_t count = world.info.buffer_pool_bytes / world.info.buffer_size / 2;
    world.stalled_count = count >= STALLED_MAX / 2 && count <= STALLED_MAX ? count : 0;
    for (size_t i = 0; i < world.stalled_count; i++) {
        int fds[2];
        CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
        fill(fds[0], 4096);
        fill(fds[1], 64 << 10);
        stalled[i].peer = fds[1];
        CHECK_OK(pro_adopt(world.loop, fds[0], PRO_ADOPT_OWN, &stalled[i].echo));
        stalled_ops++;
        CHECK_OK(pro_submit(world.loop, &stalled[i].receiving,
                            pro_background(pro_recv_each(stalled[i].echo)), received,
                            stalled[i].echo));
    }
}

void drop_stalled_peers(void) {
    for (; world.stalled_count; world.stalled_count--) {
        pro_handle_release(stalled[world.stalled_count - 1].echo);
        close(stalled[world.stalled_count - 1].peer);
    }
    while (stalled_ops)
        turn(PRO_FOREVER);
}

/* Descriptors */

static int taken[2 * SPARE_DESCRIPTORS];
static size_t taken_count;

void limit_descriptors(void) {
    allow_descriptors(SPARE_DESCRIPTORS);
}

void use_up_descriptors(void) {
    world.ran_out_of_descriptors = true;
    for (int fd; taken_count < COUNT_OF(taken) && (fd = dup(STDERR_FILENO)) >= 0;)
        taken[taken_count++] = fd;
}

void return_descriptors(void) {
    while (taken_count)
        close(taken[--taken_count]);
}
