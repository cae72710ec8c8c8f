/* Helpers for the tests of layers and relays. */
#ifndef TESTS_SUPPORT_LAYERS_H
#define TESTS_SUPPORT_LAYERS_H

#include "test.h"

/* Puts the layer under test on both ends of a connection. The new handles are kept. Each suite that
 * runs core/layer_stream.c defines this. */
test_pair layered(test_pair below);

/* A connection whose buffers fill long before STALLING_SIZE bytes. */
static inline test_pair narrow_pair(pro_loop *loop) {
    return tcp_pair_with(loop, &(pro_socket_options){.no_delay = true,
                                                     .send_buffer_size = 32 << 10,
                                                     .receive_buffer_size = 64 << 10});
}

enum {
    STALLING_SIZE = 1 << 20
};

static inline pro_result read_a_byte(pro_handle *handle) {
    char byte;
    return pro_block_on(pro_handle_loop(handle), pro_read(handle, &byte, 1));
}

/* Reads `size` bytes, which must equal `expected`. */
static inline void expect_bytes(pro_handle *handle, const char *expected, size_t size) {
    char *got = test_alloc(size + 1);
    CHECK_BYTES(pro_block_on(pro_handle_loop(handle), pro_read_exactly(handle, got, size)), size);
    CHECK_MEMORY(got, expected, size);
}

#endif
