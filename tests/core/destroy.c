/* Rule 6 for loops. Most tests here make their own, so that a sanitizer sees it freed. */
#include "support/common.h"

static pro_loop *unretained_loop(void) {
    pro_loop_options options = test_options(NULL);
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, &options, NULL));
    return loop;
}

static void check_cancels_everything(bool reached_kernel) {
    size_t descriptors = open_descriptors();
    pro_loop *loop = unretained_loop();
    test_pair pair = unix_pair(loop);
    probe *ops[] = {stalled_write(pair, test_pattern(STALL_SIZE)),
                    start(loop, pro_accept_each(tcp_listener(loop))),
                    start(loop, pro_recv_each(pair.far)),
                    start(loop, pro_background(pro_never())),
                    start(loop, pro_timeout(pro_sleep(AN_HOUR), AN_HOUR)),
                    start(loop, pro_interval(AN_HOUR)),
                    start(loop, pro_ready(pipe_pair(loop).near, PRO_READABLE))};
    pro_pause(&ops[2]->op);
    if (reached_kernel)
        settle(loop);
    CHECK_OK(pro_loop_destroy(loop));
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        CHECK_EQ(ops[i]->finals, 1);
        /* The write's peer is closed too, and the kernel may notice that before the cancel. */
        if (i > 0 || ops[i]->result.error != PRO_EPIPE)
            CHECK_ERROR(ops[i]->result, PRO_ECANCELED);
    }
    CHECK_EQ(open_descriptors(), descriptors);
}

BARE_TEST(destroy, cancels_every_op_and_closes_every_handle) {
    check_cancels_everything(false);
    check_cancels_everything(true);
}

BARE_TEST(destroy, works_on_a_loop_that_never_ran) {
    pro_loop *loop = unretained_loop();
    probe *receiving = start(loop, pro_recv(unix_pair(loop).near));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(finish(receiving), PRO_ECANCELED);
}

BARE_TEST(destroy, handles_and_buffers_can_be_released_afterwards) {
    pro_loop *loop = unretained_loop();
    pro_handle *reader;
    pro_handle *writer;
    CHECK_OK(pro_socket_pair(loop, &reader, &writer));
    send_text(writer, "kept");
    pro_result received = pro_block_on(loop, pro_recv(reader));
    pro_buffer *taken = buffer_with(loop, "taken");
    CHECK_OK(pro_loop_destroy(loop));
    pro_handle_release(reader);
    pro_handle_release(writer);
    pro_result_release(&received);
    pro_buffer_release(taken);
    CHECK_EQ(memory_in_use(), 0);
}

static void submit_while_closing(pro_op *op, pro_result result, void *arg) {
    probe *self = arg;
    (void)op;
    CHECK_ERROR(result, PRO_ECANCELED);
    CHECK_EQ(pro_loop_state_of(self->loop), PRO_LOOP_CLOSING);
    pro_handle *ends[2];
    CHECK_ERROR(pro_pipe(self->loop, &ends[0], &ends[1]), PRO_ECLOSED);
    CHECK_ERROR(pro_socket_pair(self->loop, &ends[0], &ends[1]), PRO_ECLOSED);
    CHECK_OK(pro_loop_destroy(self->loop));
    restart(self, pro_sleep(AN_HOUR));
}

BARE_TEST(destroy, ops_submitted_meanwhile_are_refused) {
    probe late = {.loop = unretained_loop()};
    CHECK_OK(pro_submit(late.loop, &late.op, pro_never(), submit_while_closing, &late));
    CHECK_OK(pro_loop_destroy(late.loop));
    CHECK_ERROR(finish(&late), PRO_ECLOSED);
}

static void destroy_loop(pro_op *op, pro_result result, void *arg) {
    probe *bystander = arg;
    (void)op, (void)result;
    CHECK_OK(pro_loop_destroy(bystander->loop));
    CHECK_EQ(bystander->finals, 0);
}

BARE_TEST(destroy, inside_a_handler_is_finished_by_whichever_call_runs_the_loop) {
    for (int way = 0; way < 3; way++) {
        pro_loop *loop = unretained_loop();
        probe *bystander = start(loop, pro_recv(unix_pair(loop).near));
        pro_op op = {0};
        CHECK_OK(pro_submit(loop, &op, pro_nop(), destroy_loop, bystander));
        if (way == 0)
            CHECK_OK(pro_loop_run(loop));
        else if (way == 1)
            CHECK_OK(pro_loop_run_once(loop, 0));
        else
            CHECK_GIVES(loop, pro_never(), PRO_ECANCELED);
        CHECK_EQ(bystander->finals, 1);
    }
}

BARE_TEST(destroy, a_handle_that_is_opened_meanwhile_is_closed_too) {
    size_t descriptors = open_descriptors();
    for (int turns = 0; turns < 30; turns++) {
        pro_loop *loop = unretained_loop();
        pro_handle *listener = tcp_listener(loop);
        pro_address address = address_of(listener);
        probe *ops[] = {start(loop, pro_open(test_path("file"), PRO_OPEN_CREATE, 0600)),
                        start(loop, pro_accept(listener)),
                        start(loop, pro_connect_to(&address, NULL)),
                        start(loop, pro_listen("127.0.0.1:0", NULL))};
        for (int turn = 0; turn < turns % 3; turn++)
            CHECK_OK(pro_loop_run_once(loop, 0));
        nap();
        CHECK_OK(pro_loop_destroy(loop));
        CHECK_EQ(open_descriptors(), descriptors);
        for (size_t i = 0; i < COUNT_OF(ops); i++)
            pro_result_release(&ops[i]->result);
    }
}

TEST(destroy, read_buffers_are_never_touched_afterwards) {
    enum {
        COUNT = 16
    };
    pro_loop *doomed = unretained_loop();
    char landing[COUNT + 1] = "";
    pro_handle *peers[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        test_pair pair = unix_pair(loop);
        peers[i] = pair.far;
        pro_handle *borrowed;
        CHECK_OK(pro_adopt(doomed, pro_handle_fd(pair.near), 0, &borrowed));
        start(doomed, pro_read(keep(borrowed), &landing[i], 1));
    }
    settle(doomed);
    CHECK_OK(pro_loop_destroy(doomed));
    memset(landing, '.', COUNT);
    for (size_t i = 0; i < COUNT; i++)
        send_text(peers[i], "x");
    turns_during(loop, 30 * MS);
    CHECK_TEXT(landing, "................");
}
