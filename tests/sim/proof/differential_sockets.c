/* Random requests on both ends of a connection. None is made that would wait for ever, or whose
 * result depends on timing. */
#include "differential.h"

enum {
    CONNECTIONS = 12,
    STEPS = 24,
    WRITE_MAX = 1000
};

typedef enum link_kind {
    LINK_UNIX,
    LINK_PIPE,
    LINK_TCP,
    LINK_UDP
} link_kind;

typedef struct end {
    pro_handle *handle;
    size_t unread; /* bytes, or datagrams */
    bool has_ended;
} end;

static pro_handle *obtain(program *self, pro_request request) {
    pro_result result = pro_block_on(self->loop, request);
    CHECK_OK(result);
    return result.handle;
}

static void open_ends(program *self, link_kind kind, end ends[2]) {
    if (kind == LINK_UNIX || kind == LINK_PIPE) {
        CHECK_OK((kind == LINK_PIPE ? pro_pipe : pro_socket_pair)(self->loop, &ends[0].handle,
                                                                  &ends[1].handle));
        return;
    }
    pro_socket_options options = {.datagram = kind == LINK_UDP, .no_delay = true};
    pro_handle *listener = obtain(self, pro_listen("127.0.0.1:0", &options));
    pro_address address = address_of(listener);
    ends[1].handle = obtain(self, pro_connect_to(&address, &options));
    ends[0].handle =
        kind == LINK_UDP ? pro_handle_retain(listener) : obtain(self, pro_accept(listener));
    pro_handle_release(listener);
}

static void use_datagrams(program *self, end ends[2], size_t size) {
    char data[WRITE_MAX];
    if (ends[0].unread && pick(self, 2)) {
        note(self, "recv_from %zu", size);
        pro_result got = perform(self, pro_recv_from(ends[0].handle, data, size, NULL));
        note_bytes(self, data, got.bytes);
        ends[0].unread--;
    } else {
        size_t side = pick(self, 8) != 0; /* the other has nobody to send to */
        note(self, "send %zu", side);
        ends[0].unread +=
            !perform(self, pro_write(ends[side].handle, self->pattern + size, size)).error;
    }
}

static void use_stream(program *self, link_kind kind, end *near, end *far, size_t size) {
    char data[WRITE_MAX];
    uint32_t verb = pick(self, 16);
    bool is_closed = !near->handle;
    /* How soon a TCP reset shows is a matter of timing. */
    bool may_reset = kind != LINK_TCP;
    if (!is_closed && verb < 7 && (near->unread || far->has_ended)) {
        size = size <= near->unread || far->has_ended ? size : near->unread;
        note(self, "read %zu", size);
        pro_result got = perform(self, pro_read_exactly(near->handle, data, size));
        note_bytes(self, data, got.bytes);
        near->unread -= got.bytes;
    } else if (!is_closed && verb < 14 && (far->handle || may_reset)) {
        note(self, "write");
        far->unread += perform(self, pro_write(near->handle, self->pattern + size, size)).bytes;
    } else if (!is_closed && verb == 14 && (!near->has_ended || may_reset)) {
        note(self, "shutdown");
        near->has_ended |= !perform(self, pro_shutdown(near->handle)).error;
    } else if (!is_closed && verb == 15 && (!near->unread || may_reset)) {
        note(self, "close");
        perform(self, pro_close(near->handle));
        pro_handle_release(near->handle);
        *near = (end){.has_ended = true};
    }
}

void run_socket_program(program *self) {
    for (int i = 0; i < CONNECTIONS; i++) {
        link_kind kind = pick(self, LINK_UDP + 1);
        end ends[2] = {{0}};
        note(self, "link of kind %d\n", kind);
        open_ends(self, kind, ends);
        for (int step = 0; step < STEPS; step++) {
            size_t side = pick(self, 2);
            size_t size = 1 + pick(self, WRITE_MAX);
            note(self, "%zu ", side);
            if (kind == LINK_UDP)
                use_datagrams(self, ends, size);
            else
                use_stream(self, kind, &ends[side], &ends[!side], size);
        }
        pro_handle_release(ends[0].handle);
        pro_handle_release(ends[1].handle);
    }
}
