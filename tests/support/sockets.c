/* Ready-made connections. */
#include "test.h"

pro_address address_of(const pro_handle *socket) {
    pro_address address;
    CHECK_OK(pro_socket_local_address(socket, &address));
    return address;
}

pro_handle *tcp_listener(pro_loop *loop) {
    return open_handle(loop, pro_listen("127.0.0.1:0", NULL));
}

pro_handle *connect_to(pro_loop *loop, const pro_handle *listener) {
    pro_address address = address_of(listener);
    return open_handle(loop, pro_connect_to(&address, NULL));
}

test_pair tcp_pair_with(pro_loop *loop, const pro_socket_options *options) {
    pro_handle *listener = open_handle(loop, pro_listen("127.0.0.1:0", options));
    pro_address address = address_of(listener);
    test_pair pair;
    pair.far = open_handle(loop, pro_connect_to(&address, options));
    pair.near = open_handle(loop, pro_accept(listener));
    CHECK_OK(pro_block_on(loop, pro_close(listener)));
    return pair;
}

test_pair tcp_pair(pro_loop *loop) {
    return tcp_pair_with(loop, &(pro_socket_options){.no_delay = true});
}

test_pair unix_pair(pro_loop *loop) {
    test_pair pair;
    CHECK_OK(pro_socket_pair(loop, &pair.near, &pair.far));
    return (test_pair){keep(pair.near), keep(pair.far)};
}

test_pair pipe_pair(pro_loop *loop) {
    test_pair pair;
    CHECK_OK(pro_pipe(loop, &pair.near, &pair.far));
    return (test_pair){keep(pair.near), keep(pair.far)};
}

void send_text(pro_handle *handle, const char *text) {
    size_t size = strlen(text);
    CHECK_BYTES(pro_block_on(pro_handle_loop(handle), pro_write(handle, text, size)), size);
}

void expect_text(pro_handle *handle, const char *text) {
    size_t size = strlen(text);
    char *got = test_alloc(size + 1);
    CHECK_BYTES(pro_block_on(pro_handle_loop(handle), pro_read_exactly(handle, got, size)), size);
    CHECK_TEXT(got, text);
}
