/* A chat server on every core: each line that a client sends goes to all clients.
 *
 * However many there are, the server holds one copy of a line. A client that stops reading delays
 * nobody: it is disconnected, or with `drop`, it loses the oldest lines. SIGINT or SIGTERM gives
 * the clients a second to receive what was published.
 */
#include "sample.h"

#include <inttypes.h>
#include <string.h>

enum {
    LINE_MAX_BYTES = 4096
};

typedef struct room {
    pro_topic *topic;
    pro_subscribe_options subscription;
} room;

typedef struct member {
    pro_topic *topic;
    pro_reader *reader;
} member;

/* Waiting for each publish stops a client from sending faster than the loops can pass it on. */
static pro_result publish_lines(void *arg) {
    member *self = arg;
    char line[LINE_MAX_BYTES + 1];
    int error = 0;
    while (!error) {
        pro_result got = pro_await(pro_read_until(self->reader, "\n", 1, line, LINE_MAX_BYTES));
        if (got.error)
            return got;
        line[got.bytes] = '\n';
        pro_payload *message;
        error = pro_payload_copy(pro_fiber_loop(), line, (size_t)got.bytes + 1, &message);
        if (!error)
            error = pro_await(pro_publish(self->topic, message)).error;
    }
    /* Once the topic is closed, the subscription ends the race, after its last write. */
    return error == PRO_ECLOSED ? pro_await(pro_never()) : pro_result_of_error(error);
}

static int chat(pro_handle *socket, void *arg) {
    room *all = arg;
    member self = {.topic = all->topic};
    int error = pro_reader_create(socket, &self.reader);
    if (error)
        return error;
    pro_request both[] = {pro_subscribe(all->topic, socket, &all->subscription),
                          pro_fiber_run(publish_lines, &self, NULL)};
    error = pro_await(pro_race(both, NULL, 2)).error;
    pro_reader_destroy(self.reader);
    return error;
}

static int serve(pro_loop *loop, pro_group *group, pro_address address, room *all) {
    pro_future *stop = pro_async(loop, pro_signal(PRO_SIGINT | PRO_SIGTERM));
    pro_group_listen_options options = {.socket.no_delay = true, .spread = PRO_SPREAD_HAND_OFF};
    int error = pro_group_serve(group, &address, chat, all, &options, &address);
    if (error) {
        pro_future_release(stop);
        return error;
    }
    char text[PRO_ADDRESS_TEXT_SIZE];
    printf("listening on %s (%s)\n", pro_address_format(&address, text),
           pro_loop_describe(loop).backend);
    fflush(stdout);

    pro_request ends[] = {pro_future_consume(stop), pro_group_draining(group)};
    error = pro_block_on(loop, pro_race(ends, NULL, 2)).error;
    pro_group_drain(group, PRO_SECOND);
    pro_topic_close(all->topic);
    int ended = pro_group_join(group);
    pro_topic_stats stats = pro_topic_get_stats(all->topic);
    printf("%" PRIu64 " published, %" PRIu64 " dropped, %" PRIu64 " disconnected\n",
           stats.published, stats.dropped, stats.disconnected);
    return error || ended == PRO_ETIMEDOUT ? error : ended;
}

int main(int argc, char **argv) {
    pro_address address;
    bool drop = argc == 3 && strcmp(argv[2], "drop") == 0;
    if (argc != 2 + drop || !parse_port(argv[1], &address)) {
        fputs("usage: broadcast PORT [drop]\n", stderr);
        return 2;
    }
    pro_loop *loop;
    pro_group *group;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why) || pro_group_create(&group, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        pro_loop_destroy(loop);
        return 1;
    }
    room all = {.subscription.when_slow = drop ? PRO_SLOW_DROP_OLDEST : PRO_SLOW_DISCONNECT};
    int error = pro_topic_create(NULL, &all.topic);
    if (!error)
        error = serve(loop, group, address, &all);
    if (error)
        fprintf(stderr, "cannot serve on port %s: %s\n", argv[1], pro_strerror(error));
    pro_group_destroy(group);
    pro_topic_destroy(all.topic);
    pro_loop_destroy(loop);
    return error ? 1 : 0;
}
