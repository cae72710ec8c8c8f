/* Allocation: none once warm, and every failure is survived. */
#include "support/common.h"

static void exchange(pro_loop *loop, test_pair pair, probe *reading) {
    char text[4];
    restart(reading, pro_timeout(pro_read_exactly(pair.near, text, 4), AN_HOUR));
    CHECK_OK(pro_block_on(loop, pro_writev(pair.far, (pro_iovec[]){{"a", 1}, {"b", 1}}, 2)));
    CHECK_OK(pro_block_on(loop, pro_write(pair.far, "cde", 3)));
    CHECK_OK(finish(reading));
    pro_result received = pro_block_on(loop, pro_recv(pair.near));
    CHECK_BYTES(received, 1);
    CHECK_OK(pro_block_on(loop, pro_send(pair.near, received.buffer)));
    CHECK_OK(pro_block_on(loop, pro_ready(pair.far, PRO_READABLE)));
    CHECK_OK(pro_block_on(loop, pro_read(pair.far, text, 1)));
    restart(reading, pro_recv_each(pair.near));
    CHECK_OK(pro_block_on(loop, pro_sleep(1)));
    pro_cancel(&reading->op);
    CHECK_ERROR(finish(reading), PRO_ECANCELED);
}

TEST(memory, a_warm_loop_allocates_nothing) {
    test_pair pair = tcp_pair(loop);
    pro_handle *file = file_with(loop, "file", "x", 1);
    pro_inbox *inbox = pro_loop_inbox(loop);
    probe reading = {.loop = loop};
    unsigned posts = 0;
    uint64_t warm = 0;
    for (int round = 0; round < 300; round++) {
        if (round == 50)
            warm = memory_allocations();
        CHECK_OK(pro_post(inbox, count_post, &posts));
        exchange(loop, pair, &reading);
        char byte;
        CHECK_OK(pro_block_on(loop, pro_read_at(file, &byte, 1, 0)));
    }
    CHECK_EQ(memory_allocations(), warm);
    pro_inbox_release(inbox);
}

TEST(memory, an_idle_connection_costs_at_most_512_bytes_with_its_op) {
    enum {
        PAIRS = 200
    };
    start(loop, pro_recv_each(unix_pair(loop).near));
    settle(loop);
    uint64_t before = memory_in_use();
    for (size_t i = 0; i < PAIRS; i++) {
        test_pair pair = unix_pair(loop);
        start(loop, pro_recv_each(pair.near));
        start(loop, pro_recv_each(pair.far));
    }
    settle(loop);
    CHECK_LE((memory_in_use() - before) / PAIRS / 2 + sizeof(pro_op), 512);
}

/* Memory returns after the first refusal, so that requests which wait for some can end. */
static pro_result attempt(pro_loop *loop, pro_request request, bool *refused) {
    probe *started = start(loop, request);
    for (int turn = 0; turn < 10 && !started->finals; turn++)
        CHECK_OK(pro_loop_run_once(loop, MS));
    if (!started->finals)
        *refused |= memory_restore();
    pro_result result = finish(started);
    CHECK_ERROR(result, result.error ? PRO_ENOMEM : 0);
    if (result.type == PRO_VALUE_HANDLE)
        keep(result.handle);
    else
        pro_result_release(&result);
    return result;
}

static pro_result do_nothing(pro_job *job, void *arg) {
    (void)job, (void)arg;
    return (pro_result){0};
}

/* Each step ends the run if it fails, which it may do only for lack of memory. */
#define STEP(name, request)                                                                        \
    pro_result name = attempt(loop, (request), refused);                                           \
    if ((name).error)                                                                              \
    return

static void use_everything(pro_loop *loop, bool *refused) {
    STEP(listener, pro_listen("127.0.0.1:0", NULL));
    pro_address address = address_of(listener.handle);
    STEP(client, pro_connect_to(&address, NULL));
    STEP(server, pro_accept(listener.handle));
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    STEP(file, pro_open(test_path("file"), flags, 0600));
    STEP(written, pro_writev(file.handle, (pro_iovec[]){{"a", 1}, {"b", 1}}, 2));
    STEP(sent, pro_send_file(client.handle, file.handle, 0, 2));
    STEP(readable, pro_ready(server.handle, PRO_READABLE));
    STEP(received, pro_recv(server.handle));
    STEP(worked, pro_work(do_nothing, NULL));
    STEP(closed, pro_close(file.handle));
    pro_handle *ends[2];
    int error = pro_pipe(loop, &ends[0], &ends[1]);
    CHECK_ERROR(error, error ? PRO_ENOMEM : 0);
    for (size_t i = 0; i < COUNT_OF(ends) && !error; i++)
        keep(ends[i]);
}

BARE_TEST(memory, failing_at_any_allocation_gives_an_error_and_leaks_nothing) {
    pro_loop_options options = test_options(NULL);
    uint64_t allowed = 0;
    for (bool refused = true; refused; allowed++) {
        refused = false;
        memory_fail_after(allowed);
        pro_loop *loop;
        pro_reason why;
        int error = pro_loop_create(&loop, &options, &why);
        if (error) {
            CHECK_ERROR(error, PRO_ENOMEM);
            CHECK_CONTAINS(why.text, "memory");
        } else {
            use_everything(loop, &refused);
            CHECK_OK(pro_loop_destroy(loop));
        }
        refused |= memory_restore();
    }
    CHECK_GE(allowed, 5);
}

TEST(memory, cancelling_closing_and_destroying_need_none) {
    test_pair pair = tcp_pair(loop);
    pro_handle *file = file_with(loop, "file", "x", 1);
    probe *ops[] = {start(loop, pro_recv(pair.near)), start(loop, pro_recv_each(pair.far)),
                    start(loop, pro_accept_each(tcp_listener(loop)))};
    settle(loop);
    memory_fail_after(0);
    pro_cancel(&ops[0]->op);
    CHECK_OK(pro_block_on(loop, pro_close(pair.far)));
    CHECK_OK(pro_block_on(loop, pro_close(file)));
    CHECK_OK(pro_loop_destroy(loop));
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        CHECK_ERROR(finish(ops[i]), PRO_ECANCELED);
}
