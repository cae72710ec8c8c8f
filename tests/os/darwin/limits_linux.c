/* What macOS refuses or forgets in a transfer or an accept. */
#include "imitation.h"

#include <sys/mman.h>

#define HUGE_SIZE ((size_t)3 << 30)

static void unmap(void *memory) {
    munmap(memory, HUGE_SIZE);
}

/* Hardly any of it is ever touched. */
static char *huge_memory(void) {
    void *memory = mmap(NULL, HUGE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        SKIP("this machine cannot reserve 3 GiB");
    test_cleanup(unmap, memory);
    return memory;
}

static pro_handle *new_file(pro_loop *loop) {
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    return open_handle(loop, pro_open(test_path("file"), flags, 0600));
}

static void expect_written(pro_loop *loop, pro_request request, uint64_t size) {
    sink_fd = (int)pro_handle_fd(request.handle);
    sink_bytes = 0;
    CHECK_BYTES(pro_block_on(loop, request), size);
    CHECK_EQ(sink_bytes, size);
}

BARE_TEST(vectors, past_int_max_are_written_whole) {
    pro_loop *loop = darwin_loop(NULL);
    char *memory = huge_memory();
    pro_iovec few[] = {{memory, 3}, {memory, HUGE_SIZE}, {memory, 4}}, many[1000];
    for (size_t i = 0; i < COUNT_OF(many); i++)
        many[i] = (pro_iovec){memory, 5000000};
    pro_handle *file = new_file(loop), *handles[] = {file, tcp_pair(loop).near};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        expect_written(loop, pro_writev(handles[i], few, COUNT_OF(few)), HUGE_SIZE + 7);
        expect_written(loop, pro_writev(handles[i], many, COUNT_OF(many)), 5000000000);
    }
    expect_written(loop, pro_writev_at(file, few, COUNT_OF(few), 1), HUGE_SIZE + 7);
}

BARE_TEST(vectors, past_int_max_take_what_there_is_to_read) {
    pro_loop *loop = darwin_loop(NULL);
    char first[2], *rest = huge_memory();
    pro_iovec pieces[] = {{first, sizeof first}, {rest, HUGE_SIZE}};
    test_pair pairs[] = {tcp_pair(loop), pipe_pair(loop)};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        send_text(pairs[i].far, "hello");
        CHECK_BYTES(pro_block_on(loop, pro_readv(pairs[i].near, pieces, 2)), 5);
        CHECK_MEMORY(rest, "llo", 3);
    }
    pro_handle *file = new_file(loop);
    send_text(file, "a file");
    CHECK_BYTES(pro_block_on(loop, pro_readv_at(file, pieces, 2, 0)), 6);
    CHECK_MEMORY(rest, "file", 4);
}

BARE_TEST(vectors, past_int_max_never_cut_a_datagram) {
    pro_loop *loop = darwin_loop(NULL);
    char *memory = huge_memory();
    pro_handle *socket =
        open_handle(loop, pro_listen("127.0.0.1:0", &(pro_socket_options){.datagram = true}));
    pro_address own = address_of(socket);
    CHECK_BYTES(pro_block_on(loop, pro_send_to(socket, "hello", 5, &own)), 5);
    CHECK_BYTES(pro_block_on(loop, pro_recv_from(socket, memory, HUGE_SIZE, NULL)), 5);
    sink_fd = (int)pro_handle_fd(socket);
    CHECK_ERROR(pro_block_on(loop, pro_send_to(socket, memory, HUGE_SIZE, &own)), PRO_EMSGSIZE);
}

BARE_TEST(accepted_socket, has_the_keep_alive_time_of_its_listener) {
    pro_loop *loop = darwin_loop(NULL);
    for (uint32_t wanted = 0; wanted <= 45; wanted += 45) {
        test_pair pair = tcp_pair_with(loop, &(pro_socket_options){.keep_alive_seconds = wanted});
        int seconds = -1;
        CHECK_OK(pro_socket_get(pair.near, PRO_SOCKET_KEEP_ALIVE_SECONDS, &seconds));
        CHECK_EQ(seconds, wanted);
    }
}
