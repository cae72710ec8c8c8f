/* Rule 11: arguments are copied by the time submit returns. */
#include "support/common.h"

#define SPOIL(variable) memset(&(variable), 0xAA, sizeof(variable))

TEST(arguments, addresses_and_options_are_copied) {
    char text[PRO_ADDRESS_TEXT_SIZE] = "127.0.0.1:0";
    pro_socket_options options = {.no_delay = true};
    probe *opening = start(loop, pro_listen(text, &options));
    SPOIL(text);
    SPOIL(options);
    CHECK_OK(finish(opening));
    pro_handle *listener = keep(opening->result.handle);

    for (int as_text = 0; as_text < 2; as_text++) {
        pro_address address = address_of(listener);
        pro_address_format(&address, text);
        options = (pro_socket_options){.send_buffer_size = 77000};
        restart(opening,
                as_text ? pro_connect(text, &options) : pro_connect_to(&address, &options));
        memset(&address, 0, sizeof address);
        SPOIL(text);
        SPOIL(options);
        CHECK_OK(finish(opening));
        int size;
        CHECK_OK(pro_socket_get(keep(opening->result.handle), PRO_SOCKET_SEND_BUFFER_SIZE, &size));
        CHECK(size == 77000 || size == 2 * 77000);
    }
}

TEST(arguments, the_address_of_a_queued_datagram_is_copied) {
    pro_handle *sender = udp_socket(loop);
    pro_handle *receiver = udp_socket(loop);
    pro_address address = address_of(receiver);
    start(loop, pro_send_to(sender, "one", 3, &address));
    start(loop, pro_send_to(sender, "two", 3, &address));
    memset(&address, 0, sizeof address);
    expect_text(receiver, "one");
    expect_text(receiver, "two");
}

TEST(arguments, paths_are_copied) {
    file_with(loop, "file", "abc", 3);
    char *path = (char *)test_path("file");
    pro_file_info info;
    probe *describing = start(loop, pro_stat(path, &info));
    probe *opening = start(loop, pro_open(path, 0, 0));
    memset(path, '?', strlen(path));
    CHECK_OK(finish(describing));
    CHECK_EQ(info.size, 3);
    CHECK_OK(finish(opening));
    expect_text(keep(opening->result.handle), "abc");
}

TEST(arguments, iovec_arrays_are_copied_and_never_changed) {
    test_pair pair = unix_pair(loop);
    char *data = test_pattern(STALL_SIZE);
    pro_iovec halves[] = {{data, MIB}, {data + MIB, MIB}};
    probe *first = start(loop, pro_writev(pair.far, halves, 2));
    pro_iovec pieces[] = {{"ab", 2}, {"c", 1}};
    start(loop, pro_writev(pair.far, pieces, 2));
    SPOIL(pieces);
    expect_bytes(pair.near, data, STALL_SIZE);
    expect_text(pair.near, "abc");
    CHECK_OK(finish(first));
    CHECK(halves[0].data == data && halves[0].size == MIB && halves[1].size == MIB);

    char text[4] = "";
    pieces[0] = (pro_iovec){text + 2, 1};
    pieces[1] = (pro_iovec){text, 2};
    probe *reading = start(loop, pro_readv(pair.near, pieces, 2));
    SPOIL(pieces);
    send_text(pair.far, "zxy");
    CHECK_BYTES(finish(reading), 3);
    CHECK_TEXT(text, "xyz");
}

/* So that one path can clean up after a set-up that failed halfway. */
BARE_TEST(arguments, whatever_ends_an_object_ignores_null) {
    pro_buffer_release(NULL);
    pro_cancel(NULL);
    pro_channel_close(NULL);
    pro_channel_destroy(NULL);
    pro_context_release(NULL);
    pro_event_destroy(NULL);
    pro_fiber_cancel(NULL);
    pro_fiber_release(NULL);
    pro_future_cancel(NULL);
    pro_future_release(NULL);
    pro_handle_close(NULL);
    pro_handle_release(NULL);
    pro_inbox_release(NULL);
    pro_loop_release(NULL);
    pro_mutex_destroy(NULL);
    pro_pool_close(NULL);
    pro_pool_release(NULL);
    pro_process_release(NULL);
    pro_promise_release(NULL);
    pro_reader_destroy(NULL);
    pro_result_release(NULL);
    pro_scope_cancel(NULL);
    pro_scope_destroy(NULL);
    pro_semaphore_destroy(NULL);
    pro_stream_cancel(NULL);
    pro_stream_destroy(NULL);
    pro_trace_destroy(NULL);
    pro_writer_destroy(NULL);
    CHECK_OK(pro_coroutine_destroy(NULL));
    CHECK_OK(pro_group_destroy(NULL));
    CHECK_OK(pro_loop_destroy(NULL));
}
