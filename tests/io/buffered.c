#include "support/async.h"

static void destroy_reader(void *reader) {
    pro_reader_destroy(reader);
}

static pro_reader *reader_of(pro_handle *handle) {
    pro_reader *reader;
    CHECK_OK(pro_reader_create(handle, &reader));
    test_cleanup(destroy_reader, reader);
    return reader;
}

/* With room for exactly that line. */
static void expect_line(pro_loop *loop, pro_reader *reader, const char *expected) {
    size_t length = strlen(expected);
    char *line = test_alloc(length + 1);
    CHECK_BYTES(pro_block_on(loop, pro_read_line(reader, line, length + 1)), length);
    CHECK_TEXT(line, expected);
}

TEST(reader, takes_crlf_empty_and_unterminated_lines) {
    test_pair pair = tcp_pair(loop);
    pro_reader *reader = reader_of(pair.near);
    send_text(pair.far, "one\r\n\ntwo\rhalves\nlast");
    CHECK_OK(pro_block_on(loop, pro_shutdown(pair.far)));
    expect_line(loop, reader, "one");
    expect_line(loop, reader, "");
    expect_line(loop, reader, "two\rhalves");
    expect_line(loop, reader, "last");
    char line[8];
    CHECK_ERROR(pro_block_on(loop, pro_read_line(reader, line, sizeof line)), PRO_EOF);
}

TEST(reader, a_cancelled_read_keeps_its_bytes) {
    test_pair pair = pipe_pair(loop);
    pro_reader *reader = reader_of(pair.near);
    char line[4];
    probe *reading = start(loop, pro_read_line(reader, line, sizeof line));
    send_text(pair.far, "abc\r");
    RUN_UNTIL(loop, pro_reader_depth(reader) == 4);
    pro_cancel(&reading->op);
    CHECK_ERROR(finish(reading), PRO_ECANCELED);
    send_text(pair.far, "\n");
    expect_line(loop, reader, "abc");
}

TEST(reader, a_long_line_can_be_retried_or_skipped) {
    enum {
        LENGTH = 100000
    };
    test_pair pair = tcp_pair(loop);
    pro_reader *reader = reader_of(pair.near);
    char *text = test_alloc(LENGTH + 1);
    memset(text, 'x', LENGTH);
    pro_iovec pieces[] = {{text, LENGTH}, {"\n", 1}, {text, LENGTH}, {"\nend\n", 5}};
    start(loop, pro_writev(pair.far, pieces, COUNT_OF(pieces)));
    CHECK_ERROR(pro_block_on(loop, pro_read_line(reader, test_alloc(LENGTH), LENGTH)),
                PRO_ETOOLONG);
    expect_line(loop, reader, text);
    CHECK_BYTES(pro_block_on(loop, pro_skip_line(reader)), LENGTH + 1);
    expect_line(loop, reader, "end");
}

TEST(reader, finds_a_delimiter_that_comes_byte_by_byte) {
    test_pair pair = unix_pair(loop);
    pro_reader *reader = reader_of(pair.near);
    char head[4];
    char body[3];
    probe *until = start(loop, pro_read_until(reader, "\r\n\r\n", 4, head, sizeof head));
    probe *count = start(loop, pro_reader_read_exactly(reader, body, sizeof body));
    for (const char *next = "a\r\n\r\r\n\r\nxyz!"; *next; next++) {
        CHECK_OK(pro_block_on(loop, pro_write(pair.far, next, 1)));
        settle(loop);
    }
    CHECK_BYTES(finish(until), 4);
    CHECK_MEMORY(head, "a\r\n\r", 4);
    CHECK_BYTES(finish(count), 3);
    CHECK_MEMORY(body, "xyz", 3);
    pro_handle_close(pair.far);
    CHECK_ERROR(pro_block_on(loop, pro_reader_read_exactly(reader, body, 2)), PRO_EOF);
    CHECK_ERROR(pro_block_on(loop, pro_read_until(reader, ";", 1, body, 0)), PRO_ETOOLONG);
    CHECK_BYTES(pro_block_on(loop, pro_reader_read(reader, body, 3)), 1);
}

TEST(reader, can_be_parsed_in_place) {
    test_pair pair = unix_pair(loop);
    pro_reader *reader = reader_of(pair.near);
    CHECK(pro_reader_peek(reader) != NULL);
    CHECK_BYTES(pro_block_on(loop, pro_reader_fill(reader, 0)), 0);
    probe *filling = start(loop, pro_reader_fill(reader, 4));
    send_text(pair.far, "abc");
    RUN_UNTIL(loop, pro_reader_depth(reader) == 3);
    CHECK_ERROR(pro_reader_consume(reader, 1), PRO_EBUSY);
    send_text(pair.far, "de");
    CHECK_BYTES(finish(filling), 5);
    CHECK_ERROR(pro_reader_consume(reader, 6), PRO_EINVAL);
    CHECK_OK(pro_reader_consume(reader, 2));
    CHECK_MEMORY(pro_reader_peek(reader), "cde", 3);
    pro_handle_close(pair.far);
    CHECK_ERROR(pro_block_on(loop, pro_reader_fill(reader, 4)), PRO_EOF);
    expect_line(loop, reader, "cde");
}

TEST(reader, consuming_all_keeps_what_a_cancelled_fill_brings) {
    test_pair pair = unix_pair(loop);
    pro_reader *reader = reader_of(pair.near);
    send_text(pair.far, "old");
    CHECK_BYTES(pro_block_on(loop, pro_reader_fill(reader, 3)), 3);
    send_text(pair.far, "new");
    pro_cancel(&start(loop, pro_reader_fill(reader, 100))->op);
    CHECK_OK(pro_reader_consume(reader, 3));
    CHECK_BYTES(pro_block_on(loop, pro_reader_fill(reader, 3)), 3);
    CHECK_MEMORY(pro_reader_peek(reader), "new", 3);
}

BARE_TEST(writer, small_writes_leave_as_one) {
    pro_loop *loop = test_loop(&(pro_loop_options){.turn_budget = 256}); /* however long it takes */
    pro_socket_options datagram = {.datagram = true};
    pro_handle *near = open_handle(loop, pro_listen("127.0.0.1:0", &datagram));
    pro_address address = address_of(near);
    pro_writer *writer;
    CHECK_OK(pro_writer_create(open_handle(loop, pro_connect_to(&address, &datagram)), 0, &writer));
    pro_request writes[1 + 50] = {pro_nop()}; /* so that the first write is inside a turn too */
    for (size_t i = 1; i < COUNT_OF(writes); i++)
        writes[i] = pro_writer_write(writer, "ab", 2);
    CHECK_OK(pro_block_on(loop, pro_sequence(writes, NULL, COUNT_OF(writes))));
    pro_writer_destroy(writer);
    char message[200];
    CHECK_BYTES(pro_block_on(loop, pro_read(near, message, sizeof message)), 100);
}

TEST(writer, keeps_order_and_its_bound) {
    enum {
        SIZE = 1 << 20,
        CAPACITY = 1000
    };
    test_pair pair = tcp_pair(loop);
    char *sent = test_pattern(SIZE);
    char *got = test_alloc(SIZE);
    probe *reading = start(loop, pro_read_exactly(pair.near, got, SIZE));
    pro_writer *writer;
    CHECK_OK(pro_writer_create(pair.far, CAPACITY, &writer));
    for (size_t done = 0, size; done < SIZE; done += size) {
        size = test_random(CAPACITY * 3 / 2);
        size = size < SIZE - done ? size : SIZE - done;
        if (pro_writer_try_write(writer, sent + done, size))
            CHECK_BYTES(pro_block_on(loop, pro_writer_write(writer, sent + done, size)), size);
        CHECK_LE(pro_writer_depth(writer), CAPACITY);
    }
    CHECK_OK(pro_block_on(loop, pro_writer_flush(writer)));
    CHECK_EQ(pro_writer_depth(writer), 0);
    CHECK_BYTES(finish(reading), SIZE);
    CHECK_MEMORY(got, sent, SIZE);
    pro_writer_destroy(writer);
}

TEST(writer, a_failure_sticks) {
    test_pair pair = pipe_pair(loop);
    CHECK_OK(pro_block_on(loop, pro_close(pair.near)));
    pro_writer *writer;
    CHECK_OK(pro_writer_create(pair.far, 0, &writer));
    CHECK_OK(pro_writer_try_write(writer, "lost", 4));
    CHECK_ERROR(pro_block_on(loop, pro_writer_flush(writer)), PRO_EPIPE);
    CHECK_ERROR(pro_block_on(loop, pro_writer_write(writer, "more", 4)), PRO_EPIPE);
    pro_writer_destroy(writer);
}

TEST(writer, nothing_follows_a_write_that_was_cut_off) {
    enum {
        SIZE = 8 << 20
    };
    test_pair pair = unix_pair(loop);
    pro_writer *writer;
    CHECK_OK(pro_writer_create(pair.far, 0, &writer));
    probe *large = start(loop, pro_writer_write(writer, test_alloc(SIZE), SIZE));
    char first;
    CHECK_OK(pro_block_on(loop, pro_read(pair.near, &first, 1)));
    pro_cancel(&large->op);
    CHECK_ERROR(finish(large), PRO_ECANCELED);
    CHECK_GE(large->result.bytes, 1);
    CHECK_ERROR(pro_writer_try_write(writer, "x", 1), PRO_EABORTED);
    pro_writer_destroy(writer);
}
