/* A process can end at any point, whatever it has in hand. The sanitizers see the rest. */
#include "support/simulation.h"

#include <pthread.h>

static pro_result emit_buffers(void *socket) {
    for (;;) {
        pro_result got = pro_await(pro_recv(socket));
        if (got.error || pro_emit(got))
            return pro_result_of_error(0);
    }
}

static pro_result use_streams(void *arg) {
    (void)arg;
    pro_handle *ends[2];
    pro_stream *buffers;
    pro_payload *payload;
    CHECK_OK(pro_socket_pair(pro_fiber_loop(), &ends[0], &ends[1]));
    CHECK_OK(pro_stream_create(pro_fiber_loop(), pro_generate(emit_buffers, ends[0], NULL), 2,
                               &buffers));
    CHECK_OK(pro_payload_copy(NULL, "payload", 7, &payload));
    for (;;) {
        CHECK_OK(pro_await(pro_send_payload(ends[1], pro_payload_retain(payload))));
        pro_result next = pro_await(pro_next(buffers));
        pro_await(pro_sleep(MS));
        pro_result_release(&next);
    }
    return pro_result_of_error(0);
}

static pro_result use_files(void *arg) {
    (void)arg;
    pro_loop *loop = pro_fiber_loop();
    for (;;) {
        pro_stream *entries;
        CHECK_OK(pro_await(pro_replace_file(NULL, "file", "contents", 8, 0600)));
        CHECK_OK(pro_stream_create(loop, pro_list(NULL, ".", PRO_LIST_INFO), 1, &entries));
        pro_future *text = pro_future_timeout(pro_async(loop, pro_read_file("file", 0)), MS);
        pro_result first = pro_await(pro_next(entries));
        pro_await(pro_copy_file(NULL, "file", NULL, "copy", 0));
        pro_result_release(&first);
        pro_stream_destroy(entries);
        pro_future_release(text);
    }
    return pro_result_of_error(0);
}

static pro_result compute(pro_job *job, void *arg) {
    (void)job, (void)arg;
    return pro_result_of_number(pro_now());
}

static pro_result use_threads(void *arg) {
    pro_pool *pool;
    CHECK_OK(pro_pool_create(&pool, NULL, NULL));
    for (pro_address found;;) {
        pro_request all[] = {pro_pool_run(pool, compute, NULL), pro_work(compute, NULL),
                             pro_channel_send(arg, "x"),
                             pro_resolve("busy", PRO_FAMILY_NONE, &found, 1)};
        CHECK_OK(pro_await(pro_all(all, NULL, COUNT_OF(all))));
    }
    return pro_result_of_error(0);
}

static pro_result drain(void *channel) {
    for (char item;;)
        CHECK_OK(pro_await(pro_channel_recv(channel, &item)));
    return pro_result_of_error(0);
}

static void *yield_for_ever(pro_coroutine *self, void *arg) {
    while (!pro_coroutine_yield(self, &arg))
        continue;
    return NULL;
}

HOST(busy) {
    pro_group *group;
    pro_channel *channel;
    pro_coroutine *coroutine;
    CHECK_OK(pro_coroutine_create(loop, yield_for_ever, NULL, 0, &coroutine));
    CHECK_OK(pro_coroutine_resume(coroutine, &(void *){NULL}));
    CHECK_OK(pro_channel_create_shared(NULL, 1, 1, NULL, &channel));
    CHECK_OK(pro_group_create(&group, NULL, NULL));
    pro_request all[] = {pro_group_fiber(group, 0, use_streams, NULL, NULL),
                         pro_group_fiber(group, 1, use_files, NULL, NULL),
                         pro_group_fiber(group, 1, drain, channel, NULL),
                         pro_fiber_run(use_threads, channel, NULL)};
    FAIL("%s", pro_result_message(pro_await(pro_all(all, NULL, COUNT_OF(all)))));
}

static void end_again_and_again(pro_sim *sim, void *arg) {
    ADD_HOST(sim, busy, .arg = arg);
    INJECT(sim, PRO_SIM_KILL, .rate = 100, .duration = MS);
    INJECT(sim, PRO_SIM_POWER_CUT, .rate = 100, .duration = MS);
    pro_sim_run_for(sim, 50 * MS);
}

static void *explore_endings(void *outcome) {
    pro_sim_plan plan = {.seeds = 3, .twice = true, .folder = ""};
    pro_sim_explore(end_again_and_again, NULL, &plan, outcome);
    return NULL;
}

BARE_TEST(endings, worlds_on_several_threads_end_busy_hosts_alike) {
    pthread_t threads[2];
    pro_sim_outcome outcomes[2];
    for (size_t i = 0; i < 2; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, explore_endings, &outcomes[i]), 0);
    for (size_t i = 0; i < 2; i++) {
        CHECK_EQ(pthread_join(threads[i], NULL), 0);
        CHECK_OK(outcomes[i].error);
    }
    CHECK(outcomes[0].digest == outcomes[1].digest && outcomes[0].faults);
}

/* Passes both ends of a pair into it, with a listener and a locked file, and reads none of them. */
HOST(entangler) {
    pro_handle *all[4];
    CHECK_OK(pro_socket_pair(loop, &all[0], &all[1]));
    all[2] = await_handle(pro_listen("0.0.0.0:80", NULL));
    all[3] = await_handle(pro_open("lock", PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666));
    CHECK_OK(pro_await(pro_lock_file(all[3], 0)));
    CHECK_OK(pro_await(pro_send_handles(all[0], "x", 1, all, COUNT_OF(all))));
    if (++*(int *)arg == 1) {
        INJECT(pro_sim_current(), PRO_SIM_KILL);
        pro_await(pro_never());
    }
}

BARE_TEST(endings, a_kill_closes_descriptors_that_were_passed_and_not_received) {
    int starts = 0;
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, entangler, .arg = &starts);
    CHECK_OK(pro_sim_run(sim));
    CHECK_EQ(starts, 2);
}

static char destroyed[32];

static pro_result refuse(void *state, const pro_iovec *pieces, size_t count) {
    (void)state, (void)pieces, (void)count;
    return pro_result_of_error(PRO_ENOTSUP);
}

static pro_result flush(void *state) {
    return refuse(state, NULL, 0);
}

static void note_letter(void *letter) {
    destroyed[strlen(destroyed)] = *(char *)letter;
}

HOST(stacker) {
    static const pro_layer layer = {
        .read = refuse, .write = refuse, .flush = flush, .destroy = note_letter};
    for (char *letter = arg; *letter; letter++) {
        pro_handle *ends[2], *layered;
        CHECK_OK(pro_socket_pair(loop, &ends[0], &ends[1]));
        CHECK_OK(pro_layer_push(ends[0], &layer, letter, &layered));
    }
}

BARE_TEST(endings, layers_are_destroyed_in_an_order_that_no_address_decides) {
    char letters[] = "abcdefghijkl";
    pro_sim *sim = test_world((pro_sim_options){0});
    ADD_HOST(sim, stacker, .arg = letters);
    CHECK_OK(pro_sim_run(sim));
    CHECK_TEXT(destroyed, letters);
}
