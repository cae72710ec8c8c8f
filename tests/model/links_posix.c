/* Making, moving and dropping the handles that actions use. */
#include "support/posix.h"
#include "world.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

void check_new_handle(const pro_handle *handle) {
    int fd = (int)pro_handle_fd(handle);
    RULE(10, NULL, world.destroying || world.plan->simulated || fcntl(fd, F_GETFD) == FD_CLOEXEC);
}

static pro_handle *obtain(pro_request request) {
    pro_result result;
    do
        result = pro_block_on(world.loop, request);
    while (world.plan->breaks_calls && (result.error == PRO_EIO || result.error == PRO_ENOSPC));
    CHECK_OK(result);
    check_new_handle(result.handle);
    return result.handle;
}

void write_the_file(void) {
    memset(world.regions, 0, sizeof world.regions);
    if (world.plan->simulated) {
        pro_iovec parts[] = {{(char *)world.pattern, PATTERN_SIZE},
                             {world.regions, sizeof world.regions}};
        pro_handle *file =
            obtain(pro_open(world.file_path, PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
        CHECK_OK(pro_block_on(world.loop, pro_writev(file, parts, 2)));
        pro_handle_release(file);
        return;
    }
    int fd = open(world.file_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    CHECK_EQ(write(fd, world.pattern, PATTERN_SIZE), PATTERN_SIZE);
    CHECK_EQ(write(fd, world.regions, sizeof world.regions), sizeof world.regions);
    CHECK_EQ(close(fd), 0);
}

static void open_listener(link_state *link) {
    if (world.plan->simulated)
        pro_block_on(world.loop, pro_unlink(NULL, world.socket_path));
    else
        unlink(world.socket_path);
    char path[256];
    snprintf(path, sizeof path, "unix:%s", world.socket_path);
    link->ends[0].handle = obtain(pro_listen(one_in(4) ? "127.0.0.1:0" : path, NULL));
    link->address = address_of(link->ends[0].handle);
}

static void open_tcp(link_state *link) {
    pro_socket_options options = {.no_delay = true};
    pro_handle *listener = obtain(pro_listen("127.0.0.1:0", &options));
    pro_address address = address_of(listener);
    link->ends[0].handle = obtain(pro_connect_to(&address, &options));
    pro_address client = address_of(link->ends[0].handle);
    pro_address peer;
    do { /* a connect that was made to fail may have got through */
        pro_handle_release(link->ends[1].handle);
        link->ends[1].handle = obtain(pro_accept(listener));
    } while (pro_socket_peer_address(link->ends[1].handle, &peer) ||
             pro_address_port(&peer) != pro_address_port(&client));
    pro_handle_release(listener);
}

static void adopt_pair(link_state *link, int type, unsigned flags) {
    int fds[2];
    CHECK_EQ(socketpair(AF_UNIX, type, 0, fds), 0);
    for (size_t i = 0; i < 2; i++) {
        CHECK_OK(pro_adopt(world.loop, fds[i], PRO_ADOPT_OWN | flags, &link->ends[i].handle));
        RULE(10, NULL, !(fcntl(fds[i], F_GETFL) & O_NONBLOCK) == !flags);
    }
}

static void open_connection(link_state *link) {
    endpoint *ends = link->ends;
    if (link->type == LINK_TCP)
        open_tcp(link);
    else if (link->type == LINK_PIPE)
        CHECK_OK(pro_pipe(world.loop, &ends[1].handle, &ends[0].handle));
    else if (link->type == LINK_UNIX)
        CHECK_OK(pro_socket_pair(world.loop, &ends[0].handle, &ends[1].handle));
    else if (link->type == LINK_DATAGRAMS)
        adopt_pair(link, SOCK_DGRAM, PRO_ADOPT_NONBLOCK);
    else
        adopt_pair(link, SOCK_STREAM, 0);

    for (size_t i = 0; i < (link->type == LINK_PIPE ? 1 : 2); i++) {
        ends[i].out = ends[1 - i].in = &link->flows[i];
        /* Small enough for writes to stop midway. TCP would wait for its timers instead. */
        if (link->type != LINK_PIPE && link->type != LINK_TCP && one_in(2))
            CHECK_OK(pro_socket_set(ends[i].handle, PRO_SOCKET_SEND_BUFFER_SIZE, 4096));
    }
}

void replace_link(size_t index, bool blocking) {
    if (index < FIRST_CONNECTION && !blocking)
        return;
    drop_link(index);
    return_descriptors();
    link_state *link = calloc(1, sizeof *link);
    CHECK(link);
    link->references = 1;
    bool was_setting_up = atomic_exchange(&world.setting_up, true);
    for (size_t i = 0; i < 2; i++)
        link->ends[i] = (endpoint){.link = link, .peer = &link->ends[1 - i]};
    if (index == THE_LISTENER) {
        link->type = LINK_LISTENER;
        open_listener(link);
    } else if (index == THE_FILE) {
        link->type = LINK_FILE;
        link->ends[0].handle = obtain(pro_open(world.file_path, PRO_OPEN_READ | PRO_OPEN_WRITE, 0));
    } else {
        link->type = below(blocking ? LINK_TCP + 1 : LINK_TCP);
        if (world.plan->simulated &&
            (link->type == LINK_BLOCKING_SOCKETS || link->type == LINK_DATAGRAMS))
            link->type = LINK_UNIX;
        open_connection(link);
    }
    world.setting_up = was_setting_up;
    world.links[index] = link;
}

void note_closed(endpoint *end) {
    end->closed = true;
    /* Input that is unread, or comes later, makes it a reset. */
    if (end->out && end->in && end->in->used)
        end->out->lossy = true;
}

void drop_link(size_t index) {
    link_state *link = world.links[index];
    if (!link)
        return;
    world.links[index] = NULL;
    for (size_t i = 0; i < 2; i++) {
        note_closed(&link->ends[i]);
        pro_handle_release(link->ends[i].handle);
        link->ends[i].handle = NULL;
    }
    release_link(link);
}

void release_link(link_state *link) {
    if (--link->references)
        return;
    free(link->flows[0].unmatched.data);
    free(link->flows[1].unmatched.data);
    free(link);
}

/* Gives the descriptor a new handle, if the old one lets go of it. */
void move_endpoint(endpoint *end) {
    pro_handle *old = end->handle;
    pro_fd fd = pro_handle_fd(old);
    pro_parcel parcel;
    bool packs = one_in(2);
    int error = packs ? pro_handle_pack(old, &parcel) : pro_handle_detach(old);
    RULE(6, NULL, end->closed ? error == PRO_ECLOSED : !error || error == PRO_EBUSY);
    if (error)
        return;
    RULE(6, NULL, pro_handle_fd(old) == -1);
    pro_handle_release(old);
    bool was_setting_up = atomic_exchange(&world.setting_up, true);
    CHECK_OK(packs ? pro_handle_unpack(world.loop, &parcel, &end->handle)
                   : pro_adopt(world.loop, fd, PRO_ADOPT_OWN, &end->handle));
    world.setting_up = was_setting_up;
    RULE(12, NULL, pro_handle_fd(end->handle) == fd);
    for (size_t i = 0; i < world.pending_count; i++) {
        action *each = world.pending[i];
        if (each->at != end)
            continue;
        /* One that was refused for lack of memory never joined the handle. */
        RULE(12, each, kind_watches(each->kind) || !each->direct || world.plan->starves);
        each->cancelled |= kind_watches(each->kind);
    }
}
