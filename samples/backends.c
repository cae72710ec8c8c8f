/* A client of several backends. It sends each line of its input to one of them, in turn, and prints
 * the line that comes back. Any echo server will do as a backend.
 *
 * Each backend has a connection pool. A call that fails is retried on the next backend, within the
 * call's deadline and a budget that all calls share.
 */
#include <proactor/proactor.h>

#include <inttypes.h>
#include <stdio.h>

#define ATTEMPT_TIMEOUT (500 * PRO_MILLISECOND)
#define CALL_TIMEOUT (3 * PRO_SECOND)

enum {
    BACKENDS_MAX = 16,
    LINE_MAX_BYTES = 4096
};

typedef struct client {
    char **names;
    pro_connection_pool *pools[BACKENDS_MAX];
    size_t count;
    pro_retry_budget *budget;
    pro_reader *input;
    bool any_failed;
} client;

typedef struct call {
    client *owner;
    size_t first;   /* the backend of the first attempt */
    size_t backend; /* and of the latest */
    char request[LINE_MAX_BYTES + 1];
    size_t size;
    char reply[LINE_MAX_BYTES];
} call;

static pro_request connect_to_backend(void *name) {
    static const pro_connect_options options = {.socket.no_delay = true};
    return pro_connect_host(name, &options);
}

static void destroy_reader(void *reader) {
    pro_reader_destroy(reader);
}

/* The reader stays with its connection from one call to the next. */
static pro_result exchange(pro_connection *connection, call *self) {
    if (!connection->data) {
        pro_reader *reader;
        int error = pro_reader_create(connection->handle, &reader);
        if (error)
            return pro_result_of_error(error);
        connection->data = reader;
        connection->destroy = destroy_reader;
    }
    pro_result result = pro_await(pro_write(connection->handle, self->request, self->size));
    if (result.error)
        return result;
    return pro_await(pro_read_until(connection->data, "\n", 1, self->reply, sizeof self->reply));
}

static pro_result ask_backend(void *arg) {
    call *self = arg;
    pro_result result = pro_await(pro_connection_acquire(self->owner->pools[self->backend]));
    if (result.error)
        return result;
    pro_connection *connection = result.pointer;
    result = exchange(connection, self);
    pro_connection_release(connection, result.error);
    return result;
}

static pro_request attempt(unsigned number, void *arg) {
    call *self = arg;
    self->backend = (self->first + number) % self->owner->count;
    return pro_timeout(pro_fiber_run(ask_backend, self, NULL), ATTEMPT_TIMEOUT);
}

/* A backend that counts as down is passed over, but for every tenth round. Its pool fails that at
 * once or, when it is time, tries the backend again. */
static size_t choose_backend(const client *self, size_t number) {
    size_t turn = number % self->count;
    bool may_try_down = number / self->count % 10 == 0;
    for (size_t i = 0; i < self->count && !may_try_down; i++) {
        size_t each = (turn + i) % self->count;
        if (!pro_connection_pool_get_stats(self->pools[each]).down)
            return each;
    }
    return turn;
}

static pro_result call_for_each_line(void *arg) {
    client *self = arg;
    pro_retry_options options = {.first_delay = 10 * PRO_MILLISECOND, .budget = self->budget};
    for (size_t number = 0;; number++) {
        call next = {.owner = self};
        pro_result got = pro_await(pro_read_line(self->input, next.request, sizeof next.request));
        if (got.error)
            return pro_result_of_error(got.error == PRO_EOF ? 0 : got.error);
        next.request[got.bytes] = '\n';
        next.size = (size_t)got.bytes + 1;
        next.first = choose_backend(self, number);
        got = pro_await(pro_timeout(pro_retry(attempt, &next, &options), CALL_TIMEOUT));
        self->any_failed |= got.error != 0;
        if (got.error)
            fprintf(stderr, "line %zu: %s: %s\n", number + 1, self->names[next.backend],
                    pro_result_message(got));
        else if (fwrite(next.reply, 1, (size_t)got.bytes, stdout) != got.bytes ||
                 putchar('\n') == EOF || fflush(stdout))
            return pro_result_of_error(PRO_EIO);
    }
}

static int run(pro_loop *loop, client *self) {
    pro_handle *input;
    int error = pro_adopt(loop, 0, 0, &input);
    if (!error)
        error = pro_reader_create(input, &self->input);
    pro_handle_release(input);
    if (!error)
        error = pro_retry_budget_create(loop, 20, 10, &self->budget);
    for (size_t i = 0; i < self->count && !error; i++)
        error = pro_connection_pool_create(loop, connect_to_backend, self->names[i], NULL,
                                           &self->pools[i]);
    if (!error)
        error = pro_block_on(loop, pro_fiber_run(call_for_each_line, self, NULL)).error;
    for (size_t i = 0; i < self->count && !error; i++) {
        pro_connection_pool_stats stats = pro_connection_pool_get_stats(self->pools[i]);
        fprintf(stderr, "%s: %" PRIu64 " connects, %" PRIu64 " failures\n", self->names[i],
                stats.connects, stats.failures);
    }
    return error;
}

int main(int argc, char **argv) {
    if (argc < 2 || argc > 1 + BACKENDS_MAX || argv[1][0] == '-') {
        fprintf(stderr, "usage: backends HOST:PORT... <LINES (up to %d backends)\n", BACKENDS_MAX);
        return 2;
    }
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    client self = {.names = argv + 1, .count = (size_t)argc - 1};
    int error = run(loop, &self);
    if (error)
        fprintf(stderr, "cannot pass the lines on: %s\n", pro_strerror(error));
    for (size_t i = 0; i < self.count; i++)
        pro_connection_pool_destroy(self.pools[i]);
    pro_retry_budget_destroy(self.budget);
    pro_reader_destroy(self.input);
    pro_loop_destroy(loop);
    return error || self.any_failed ? 1 : 0;
}
