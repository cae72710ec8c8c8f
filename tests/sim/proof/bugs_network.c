/* Bugs of protocols, clocks and order. */
#include "bugs.h"

enum {
    READS_ONCE = 1,
    APPLIES_A_RETRY,
    WAITS_FOR_EVER,
    TAKES_ANY_REPLY,
    TRUSTS_THE_CALENDAR,
    LOCKS_NOTHING
};

enum {
    CALLS = 20
};

static int bug;
static uint32_t total;
static uint32_t latest;

static void expect(bool holds, const char *otherwise) {
    if (!holds)
        pro_sim_fail(pro_sim_current(), "%s", otherwise);
}

/* A counter over TCP. A request is its own number, twice. */

static int count_requests(pro_handle *socket, void *arg) {
    (void)arg;
    for (;;) {
        uint32_t request[2] = {0};
        if (pro_await(
                (bug == READS_ONCE ? pro_read : pro_read_exactly)(socket, request, sizeof request))
                .error)
            return 0;
        expect(request[0] && request[0] == request[1], "a request is garbled");
        total += *request > latest || bug == APPLIES_A_RETRY;
        latest = *request > latest ? *request : latest;
        pro_await(pro_write(socket, "k", 1));
    }
}

HOST(counter) {
    pro_await(pro_serve(await_handle(pro_listen("0.0.0.0:1", NULL)), count_requests, NULL, NULL));
}

static bool call(pro_handle **socket, uint32_t number) {
    uint32_t request[] = {number, number};
    char reply;
    pro_request read = pro_read(*socket, &reply, 1);
    if (!pro_await(pro_write(*socket, request, sizeof request)).error &&
        !pro_await(bug == WAITS_FOR_EVER ? read : pro_timeout(read, 100 * MS)).error)
        return true;
    pro_handle_release(*socket);
    *socket = NULL;
    return false;
}

HOST(caller) {
    pro_handle *socket = NULL;
    for (uint32_t number = 1; number <= CALLS; number += socket && call(&socket, number)) {
        pro_await(pro_sleep(10 * MS));
        socket = socket ? socket
                        : pro_await(pro_timeout(pro_connect("10.0.0.1:1", NULL), 100 * MS)).handle;
    }
    expect(total == CALLS, "a request was applied twice");
}

static void over_tcp(pro_sim *sim, void *planted) {
    bug = *(int *)planted;
    total = latest = 0;
    pro_sim_host *server = ADD_HOST(sim, counter, .daemon = true);
    ADD_HOST(sim, caller);
    INJECT(sim, PRO_SIM_SHORT_TRANSFER, .rate = 0.01);
    INJECT(sim, PRO_SIM_RESET, .rate = 10, .until = PRO_SECOND / 4);
    INJECT(sim, PRO_SIM_POWER_CUT, .host = server, .rate = 10, .duration = 50 * MS,
           .until = PRO_SECOND / 4);
}

/* Questions over UDP */

HOST(mirror) {
    pro_handle *socket =
        await_handle(pro_listen("0.0.0.0:1", &(pro_socket_options){.datagram = true}));
    pro_address from;
    for (char question; !pro_await(pro_recv_from(socket, &question, 1, &from)).error;)
        pro_await(pro_send_to(socket, &question, 1, &from));
}

HOST(asker) {
    pro_handle *socket =
        await_handle(pro_connect("10.0.0.1:1", &(pro_socket_options){.datagram = true}));
    for (char question = 1, answer; question <= CALLS;) {
        pro_await(pro_write(socket, &question, 1));
        int error;
        do
            error = pro_await(pro_timeout(pro_read(socket, &answer, 1), 20 * MS)).error;
        while (!error && answer != question && bug != TAKES_ANY_REPLY);
        if (!error)
            expect(answer == question++, "the answer is to another question");
    }
}

static void over_udp(pro_sim *sim, void *planted) {
    bug = *(int *)planted;
    ADD_HOST(sim, mirror, .daemon = true);
    ADD_HOST(sim, asker);
    INJECT(sim, PRO_SIM_LOSS, .rate = 0.02);
    INJECT(sim, PRO_SIM_DELAY, .rate = 0.02, .duration = 50 * MS);
}

/* A lease of one second */

HOST(holder) {
    pro_time (*read_clock)(void) = bug == TRUSTS_THE_CALENDAR ? pro_calendar_now : pro_now;
    for (pro_time end = read_clock() + 900 * MS; read_clock() < end; pro_await(pro_sleep(50 * MS)))
        expect(world_time() < PRO_SECOND, "a lease was used after its end");
}

static void with_clock_jumps(pro_sim *sim, void *planted) {
    bug = *(int *)planted;
    ADD_HOST(sim, holder, .clock_drift = -1000);
    INJECT(sim, PRO_SIM_CLOCK_JUMP, .rate = 0.5, .value = PRO_SECOND);
}

/* Two fibers that each add to a number in a file. There is no fault, only an order. */

typedef struct shared_file {
    pro_handle *file;
    pro_mutex *lock;
} shared_file;

static pro_result add_one(void *arg) {
    const shared_file *shared = arg;
    pro_await(pro_sleep((pro_time)pro_sim_random(pro_sim_current(), 5 * MS)));
    pro_result locked = pro_await(bug == LOCKS_NOTHING ? pro_nop() : pro_mutex_lock(shared->lock));
    char number = 0;
    pro_await(pro_read_at(shared->file, &number, 1, 0));
    total = (uint32_t)++number;
    pro_await(pro_write_at(shared->file, &number, 1, 0));
    pro_result_release(&locked);
    return pro_result_of_error(0);
}

HOST(adder) {
    shared_file shared = {.file = await_handle(pro_open(
                              "n", PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0666))};
    CHECK_OK(pro_mutex_create(loop, &shared.lock));
    pro_request both[] = {pro_fiber_run(add_one, &shared, NULL),
                          pro_fiber_run(add_one, &shared, NULL)};
    CHECK_OK(pro_await(pro_all(both, NULL, 2)));
    expect(total == 2, "an update is lost");
}

static void with_two_fibers(pro_sim *sim, void *planted) {
    bug = *(int *)planted;
    ADD_HOST(sim, adder);
}

BARE_TEST(bugs, a_read_assumed_whole) {
    check_bug_is_found("a read assumed whole", over_tcp, READS_ONCE, "garbled");
}

BARE_TEST(bugs, a_retry_that_is_not_idempotent) {
    check_bug_is_found("a retry that is not idempotent", over_tcp, APPLIES_A_RETRY, "twice");
}

BARE_TEST(bugs, no_timeout_on_a_half_open_connection) {
    check_bug_is_found("no timeout on a half-open connection", over_tcp, WAITS_FOR_EVER,
                       "deadlock");
}

BARE_TEST(bugs, a_late_reply_taken_for_the_next) {
    check_bug_is_found("a late reply taken for the next", over_udp, TAKES_ANY_REPLY,
                       "another question");
}

BARE_TEST(bugs, a_lease_measured_by_the_calendar) {
    check_bug_is_found("a lease measured by the calendar", with_clock_jumps, TRUSTS_THE_CALENDAR,
                       "after its end");
}

BARE_TEST(bugs, an_update_that_waits_without_a_lock) {
    check_bug_is_found("an update that waits without a lock", with_two_fibers, LOCKS_NOTHING,
                       "lost");
}
