#include "pressure.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

static pro_buffer *filling[4096];
static size_t filling_count;

void turn_before(pro_loop *loop, pro_time limit, const char *condition) {
    CHECK_OK(pro_loop_run_once(loop, limit - pro_now()));
    if (pro_now() >= limit) {
        pro_loop_dump(loop, pro_text_to_file, stderr);
        FAIL("%s never became true", condition);
    }
}

void run_until_quiet(pro_loop *loop) {
    for (int quiet = 0; quiet < 4;) {
        pro_loop_stats before = pro_loop_get_stats(loop);
        CHECK_OK(pro_loop_run_once(loop, 2 * PRO_MILLISECOND));
        quiet = pro_loop_get_stats(loop).tasks_run == before.tasks_run ? quiet + 1 : 0;
    }
}

void need_small_pages(void) {
    if (sysconf(_SC_PAGESIZE) != 4096)
        SKIP("its figures are for pages of 4 KiB");
}

void unfill_pool(size_t count) {
    for (; count && filling_count; count--)
        pro_buffer_release(filling[--filling_count]);
}

static void unfill_all(void *arg) {
    (void)arg;
    unfill_pool(SIZE_MAX);
}

void fill_pool(pro_loop *loop, size_t sixteenths) {
    test_cleanup(unfill_all, NULL);
    size_t wanted = pro_loop_describe(loop).buffer_pool_bytes / 16 * sixteenths;
    for (pro_buffer *buffer; bytes_lent(loop) < wanted && (buffer = pro_buffer_take(loop));) {
        CHECK(filling_count < COUNT_OF(filling));
        filling[filling_count++] = buffer;
    }
}

pro_buffer *receive(pro_handle *handle) {
    pro_result result =
        pro_block_on(pro_handle_loop(handle), pro_timeout(pro_recv(handle), 60 * PRO_SECOND));
    CHECK_OK(result);
    return result.buffer;
}

size_t push(pro_handle *socket, const void *data, size_t size) {
    ssize_t sent = send((int)pro_handle_fd(socket), data, size, MSG_DONTWAIT);
    CHECK(sent >= 0 || errno == EAGAIN);
    return sent < 0 ? 0 : (size_t)sent;
}

void fill_send_buffer(pro_handle *socket) {
    static const char filler[1024];
    CHECK_OK(pro_socket_set(socket, PRO_SOCKET_SEND_BUFFER_SIZE, 4096));
    while (push(socket, filler, sizeof filler))
        continue;
}

static void free_op(pro_op *op, pro_result result, void *socket) {
    if (result.error)
        pro_handle_close(socket);
    free(op);
}

static void echo_each(pro_op *op, pro_result result, void *socket) {
    (void)op;
    if (result.error) {
        pro_handle_close(socket);
        return;
    }
    pro_op *sending = calloc(1, sizeof *sending);
    CHECK(sending);
    CHECK_OK(pro_submit(pro_handle_loop(socket), sending, pro_send(socket, result.buffer), free_op,
                        socket));
}

static void echo_in_turn(pro_op *op, pro_result result, void *socket) {
    if (result.error) {
        pro_handle_close(socket);
        return;
    }
    pro_request next =
        result.type == PRO_VALUE_BUFFER ? pro_send(socket, result.buffer) : pro_recv(socket);
    CHECK_OK(pro_submit(pro_handle_loop(socket), op, next, echo_in_turn, socket));
}

void start_echo(pro_handle *socket, bool each) {
    CHECK_OK(pro_submit(pro_handle_loop(socket), test_alloc(sizeof(pro_op)),
                        each ? pro_recv_each(socket) : pro_recv(socket),
                        each ? echo_each : echo_in_turn, socket));
}

void expect_service(pro_loop *loop) {
    size_t size = 200 * KIB;
    char *sent = test_pattern(size);
    for (int each = 0; each < 2; each++) {
        test_pair pair = unix_pair(loop);
        start_echo(pair.near, each);
        char *got = test_alloc(size);
        start(loop, pro_write(pair.far, sent, size));
        probe *reading = start(loop, pro_read_exactly(pair.far, got, size));
        AWAIT(loop, reading->finals);
        CHECK_BYTES(reading->result, size);
        CHECK_MEMORY(got, sent, size);
    }
}
