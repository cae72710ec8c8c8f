/* A topic, a channel and a semaphore that the loops of a group share, under many schedules. */
#include "support/simulation.h"

enum {
    LOOPS = 2,
    LISTENERS = 3,
    MESSAGES = 150,
    MESSAGE_SIZE = 8000
};

typedef struct station {
    pro_topic *topic;
    pro_channel *numbers;
    pro_semaphore *turn; /* held from taking a number to publishing it */
} station;

static int subscribe(pro_handle *socket, void *arg) {
    pro_subscribe_options options = {.message_limit = 50};
    pro_await(pro_subscribe(((station *)arg)->topic, socket, &options));
    return 0;
}

static pro_result publish_numbers(void *arg) {
    station *self = arg;
    unsigned char text[MESSAGE_SIZE] = {0};
    for (;;) {
        pro_result permit = pro_await(pro_semaphore_acquire(self->turn));
        int error = pro_await(pro_channel_recv(self->numbers, text)).error;
        if (!error) {
            pro_payload *message;
            CHECK_OK(pro_payload_copy(NULL, text, sizeof text, &message));
            CHECK_OK(pro_await(pro_publish(self->topic, message)));
        }
        pro_result_release(&permit);
        if (error)
            return pro_result_of_error(error == PRO_EOF ? 0 : error);
    }
}

static pro_result count_up(void *arg) {
    station *self = arg;
    for (int number = 0; number < MESSAGES; number++) {
        CHECK_OK(pro_await(pro_sleep(MS)));
        CHECK_OK(
            pro_await(pro_channel_send(self->numbers, &(unsigned char){(unsigned char)number})));
    }
    pro_channel_close(self->numbers);
    return (pro_result){0};
}

HOST(broadcaster) {
    station self;
    pro_group *group;
    pro_address address;
    CHECK_OK(pro_topic_create(NULL, &self.topic));
    CHECK_OK(pro_channel_create_shared(NULL, 1, 2, NULL, &self.numbers));
    CHECK_OK(pro_semaphore_create_shared(NULL, 1, &self.turn));
    CHECK_OK(pro_group_create(&group, &(pro_group_options){.size = LOOPS}, NULL));
    CHECK_OK(pro_address_parse(&address, "0.0.0.0:80"));
    pro_group_listen_options options = {.spread = PRO_SPREAD_HAND_OFF};
    CHECK_OK(pro_group_serve(group, &address, subscribe, &self, &options, NULL));
    while (pro_topic_get_stats(self.topic).subscribers < LISTENERS + 1)
        CHECK_OK(pro_await(pro_sleep(5 * MS)));

    pro_request all[] = {pro_fiber_run(count_up, &self, NULL),
                         pro_group_fiber(group, 0, publish_numbers, &self, NULL),
                         pro_group_fiber(group, 1, publish_numbers, &self, NULL)};
    CHECK_OK(pro_await(pro_all(all, NULL, COUNT_OF(all))));
    pro_topic_close(self.topic);
    pro_group_drain(group, PRO_FOREVER);
    CHECK_OK(pro_await(pro_group_wait(group)));
    CHECK_EQ(pro_topic_get_stats(self.topic).disconnected, 1);
}

static pro_result listen_to_all(void *socket) {
    unsigned char text[MESSAGE_SIZE];
    for (int number = 0; number < MESSAGES; number++) {
        CHECK_OK(pro_await(pro_read_exactly(socket, text, sizeof text)));
        CHECK_EQ(text[0], number);
    }
    CHECK_ERROR(pro_await(pro_read(socket, text, 1)), PRO_EOF);
    return (pro_result){0};
}

HOST(audience) {
    CHECK_OK(pro_await(pro_sleep(10 * MS)));
    await_handle(pro_connect("10.0.0.1:80", NULL)); /* it never reads */
    pro_request all[LISTENERS];
    for (size_t i = 0; i < LISTENERS; i++)
        all[i] = pro_fiber_run(listen_to_all, await_handle(pro_connect("10.0.0.1:80", NULL)), NULL);
    CHECK_OK(pro_await(pro_all(all, NULL, LISTENERS)));
    CHECK_LE(world_time(), 500 * MS);
}

static void one_broadcast(pro_sim *sim, void *arg) {
    ADD_HOST(sim, broadcaster, .arg = arg);
    ADD_HOST(sim, audience, .arg = arg);
}

BARE_TEST(broadcast, listeners_get_everything_in_order_while_one_stalls) {
    pro_sim_plan plan = {.seeds = 3, .twice = true, .folder = ""};
    CHECK_OK(pro_sim_explore(one_broadcast, NULL, &plan, NULL));
}
