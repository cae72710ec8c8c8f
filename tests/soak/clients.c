/* How each kind of client behaves, and how its connection must end. */
#include "soak.h"

#include <err.h>

/* A handshake costs as much as many plain visits. */
#define TLS_SLOWDOWN 6

static pro_handle *connect_plainly(const soak *run) {
    pro_socket_options options = {
        .no_delay = true, .send_buffer_size = 64 << 10, .receive_buffer_size = 128 << 10};
    pro_result made = pro_await(pro_connect_to(&run->address, &options));
    if (made.error && !pro_fiber_cancelled())
        errx(1, "%s: cannot connect: %s", run->name, pro_result_message(made));
    return made.error ? NULL : made.handle;
}

/* NULL only in a cancelled fiber. */
static pro_handle *connect_to(const soak *run) {
    pro_handle *socket = connect_plainly(run), *secure;
    if (!socket || !run->tls)
        return socket;
    int error = pro_tls_wrap(run->tls, socket, "127.0.0.1", &secure);
    if (error)
        errx(1, "%s: cannot start TLS: %s", run->name, pro_strerror(error));
    pro_handle_release(socket);
    return secure;
}

/* On a loaded machine any client can fall silent for so long that the server must drop it. */
static void judge(soak *run, const char *who, int error, pro_time since) {
    bool dropped = error == PRO_EOF || error == PRO_ECONNRESET || error == PRO_EPIPE ||
                   error == PRO_ENOTCONN || error == PRO_ETRUNCATED || error == PRO_ETIMEDOUT;
    if (!dropped || pro_now() - since < run->timeout || pro_fiber_cancelled())
        errx(1, "%s: a %s client got: %s", run->name, who, pro_strerror(error));
    run->late++;
}

static int take_leave(const soak *run, pro_handle *socket) {
    char byte;
    int error = pro_await(pro_shutdown(socket)).error;
    if (error)
        return error;
    error = pro_await(pro_read(socket, &byte, 1)).error;
    if (!error)
        errx(1, "%s: a byte after the last reply", run->name);
    return error == PRO_EOF ? 0 : error;
}

static size_t usual_size(soak *run) {
    size_t roll = pick(run, 32);
    return roll == 0 ? LARGE : roll < 6 ? MEDIUM : SMALL;
}

static int visit_normally(soak *run, pro_handle *socket) {
    int error = 0;
    for (size_t left = 1 + pick(run, 4); left && !error; left--)
        error = exchange(run, socket, (manner){.size = usual_size(run)});
    return error ? error : take_leave(run, socket);
}

/* Either it trickles, or it lets every buffer on the way fill before it reads. */
static int visit_slowly(soak *run, pro_handle *socket) {
    manner trickling = {.size = MEDIUM, .pause = run->timeout / 50};
    manner stalling = {.size = VAST, .stall = run->timeout / 4};
    int error = exchange(run, socket, pick(run, 12) ? trickling : stalling);
    return error ? error : take_leave(run, socket);
}

static int visit_and_reset(soak *run, pro_handle *socket) {
    int error = exchange(run, socket,
                         (manner){.size = pick(run, 4) ? MEDIUM : LARGE, .leaves_early = true});
    return error ? error : pro_socket_reset(socket);
}

static int visit_without_reading(soak *run, pro_handle *socket) {
    pro_time start = pro_now();
    int error = flood(run, socket);
    bool dropped = error == PRO_ECONNRESET || error == PRO_EPIPE;
    return dropped && pro_now() - start >= run->timeout / 2 ? 0 : error;
}

client_kind client_kinds[] = {
    {.name = "normal", .visit = visit_normally, .at_once = 4, .rest = 250 * PRO_MILLISECOND},
    {.name = "slow", .visit = visit_slowly, .at_once = 4, .rest = 500 * PRO_MILLISECOND},
    {.name = "resetting", .visit = visit_and_reset, .at_once = 4, .rest = 400 * PRO_MILLISECOND},
    {.name = "never-reading", .visit = visit_without_reading, .at_once = 2, .rest = PRO_SECOND / 4},
    {0}};

static pro_result visit(void *arg) {
    client_kind *kind = arg;
    pro_time start = pro_now();
    pro_handle *socket = connect_to(kind->run);
    int error = socket ? kind->visit(kind->run, socket) : pro_fiber_cancelled();
    if (error)
        judge(kind->run, kind->name, error, start);
    kind->visits += !error;
    pro_handle_release(socket);
    return (pro_result){0};
}

pro_result run_client(void *arg) {
    client_kind *kind = arg;
    soak *run = kind->run;
    pro_time rest = kind->rest * (run->tls ? TLS_SLOWDOWN : 1);
    /* All handshakes at once could outlast the timeout on a loaded machine. */
    pro_result result = pro_await(pro_sleep(run->timeout / 500 * (pro_time)pick(run, 1000)));
    if (result.error)
        return result;
    do {
        result = pro_await(pro_timeout(pro_fiber_run(visit, kind, NULL), PATIENCE));
        pro_time next = pro_now() + rest / 500 * (pro_time)pick(run, 1000);
        pro_await(pro_sleep_until(next < run->round_end ? next : run->round_end));
    } while (!result.error && pro_now() < run->round_end);
    return result;
}

pro_result run_resident(void *arg) {
    soak *run = arg;
    while (!pro_fiber_cancelled()) {
        pro_time last_heard = pro_now();
        pro_handle *socket = connect_to(run);
        int error = 0;
        while (!error && !pro_fiber_cancelled()) {
            pro_time start = pro_now();
            error = exchange(run, socket, (manner){.size = usual_size(run)});
            if (!error)
                last_heard = start;
            pro_await(pro_sleep(run->timeout / 50));
        }
        pro_handle_release(socket);
        if (pro_fiber_cancelled())
            break;
        judge(run, "resident", error, last_heard);
        /* Its place may be taken until the next round. */
        while (pro_now() >= run->round_end && !pro_fiber_cancelled())
            pro_await(pro_sleep(20 * PRO_MILLISECOND));
    }
    return (pro_result){0};
}

/* The server may turn it away at any point, even before the connect has completed. */
pro_result run_bystander(void *arg) {
    const soak *run = arg;
    pro_result made = pro_await(pro_connect_to(&run->address, NULL));
    if (made.error)
        return (pro_result){.error = made.error == PRO_ECONNRESET ? 0 : made.error};
    pro_await(pro_sleep(run->timeout / 4));
    pro_await(pro_shutdown(made.handle));
    pro_result rest = pro_await(pro_read_to_end(made.handle, 0));
    pro_result_release(&rest);
    pro_handle_release(made.handle);
    return (pro_result){.error = pro_fiber_cancelled()};
}
