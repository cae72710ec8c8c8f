#include "common.h"

test_pair narrow_pair(pro_loop *loop) {
    return tcp_pair_with(loop, &(pro_socket_options){.no_delay = true,
                                                     .send_buffer_size = 4 * KIB,
                                                     .receive_buffer_size = 128 * KIB});
}

probe *stalled_write(test_pair pair, const char *data) {
    pro_loop *loop = pro_handle_loop(pair.far);
    probe *writing = start(loop, pro_write(pair.far, data, STALL_SIZE));
    CHECK_OK(pro_block_on(loop, pro_ready(pair.near, PRO_READABLE)));
    settle(loop);
    CHECK_EQ(writing->finals, 0);
    return writing;
}

probe *paused_receive(test_pair pair, const char *text) {
    pro_loop *loop = pro_handle_loop(pair.near);
    probe *receiving = start(loop, pro_recv_each(pair.near));
    settle(loop);
    pro_pause(&receiving->op);
    send_text(pair.far, text);
    turns_during(loop, 2 * MS);
    return receiving;
}

void expect_bytes(pro_handle *handle, const char *expected, size_t size) {
    char *got = test_alloc(size + 1);
    CHECK_BYTES(pro_block_on(pro_handle_loop(handle), pro_read_exactly(handle, got, size)), size);
    CHECK_MEMORY(got, expected, size);
}

pro_handle *file_with(pro_loop *loop, const char *name, const void *data, size_t size) {
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE;
    pro_handle *file = open_handle(loop, pro_open(test_path(name), flags, 0600));
    CHECK_BYTES(pro_block_on(loop, pro_write_at(file, data, size, 0)), size);
    return file;
}

pro_handle *udp_socket(pro_loop *loop) {
    return open_handle(loop, pro_listen("127.0.0.1:0", &(pro_socket_options){.datagram = true}));
}

pro_buffer *buffer_with(pro_loop *loop, const char *text) {
    pro_buffer *buffer = pro_buffer_take(loop);
    CHECK(buffer);
    buffer->size = strlen(text);
    memcpy(buffer->data, text, buffer->size);
    return buffer;
}

void count_call(void *counter) {
    ++*(unsigned *)counter;
}

void count_post(pro_loop *loop, void *counter) {
    CHECK(loop);
    count_call(counter);
}

void on_another_thread(void (*body)(void *arg), void *arg) {
    thread_join(thread_start(body, arg));
}

const void *thread_identity(void) {
    static _Thread_local char marker;
    return &marker;
}
