/* Bursts of 1,200-byte datagrams over loopback. One thread sends each burst and then receives it,
 * so none is dropped and the rate covers the work of both sides. */
#include "workloads/workloads.h"

#include <proactor/proactor.h>

#include <errno.h>
#include <netinet/in.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SIZE = 1200,
    BURST = 54, /* the most that one offloaded packet holds */
    BURST_SIZE = BURST * SIZE,
    PATIENCE_SECONDS = 10
};

typedef struct method {
    const char *backend; /* NULL for one that is written by hand */
    bool segments;       /* it sends a burst as one run */
    bool coalesces;      /* and receives it as one */
} method;

typedef struct link_state {
    const method *method;
    int sender, receiver;
    pro_address destination;
    uint64_t sequence;
    _Alignas(64) char sent[BURST_SIZE];
    _Alignas(64) char received[PRO_DATAGRAM_ROOM];

    pro_loop *loop;
    pro_handle *sending, *receiving;
    pro_op sends[BURST], receives[BURST];
    pro_address senders[BURST];
    pro_datagram_info info;
    int pending;
    uint64_t bytes;

    struct iovec pieces[2][BURST];
    struct mmsghdr headers[2][BURST];
} link_state;

/* With libproactor */

static void on_moved(pro_op *op, pro_result result, void *arg) {
    (void)op;
    link_state *self = arg;
    self->pending--;
    self->bytes += result.error ? 0 : result.bytes;
}

static void submit(link_state *self, pro_op *op, pro_request request) {
    self->pending++;
    pro_submit(self->loop, op, request, on_moved, self);
}

static bool finish_burst(link_state *self) {
    for (pro_time limit = 0; self->pending;) {
        if (pro_loop_run_once(self->loop, PRO_SECOND))
            return false;
        if (self->pending && !limit)
            limit = pro_now() + PATIENCE_SECONDS * PRO_SECOND;
        else if (self->pending && pro_now() > limit)
            return false;
    }
    bool is_whole = self->bytes == BURST_SIZE;
    self->bytes = 0;
    return is_whole;
}

/* Single datagrams are all submitted at once, so that the library batches their system calls. */
static bool move_with_requests(link_state *self) {
    if (self->method->segments) {
        pro_datagram_info info = {.peer = self->destination, .segment_size = SIZE};
        submit(self, self->sends, pro_send_datagrams(self->sending, self->sent, BURST_SIZE, &info));
    }
    for (size_t i = 0; !self->method->segments && i < BURST; i++)
        submit(self, &self->sends[i],
               pro_send_to(self->sending, self->sent + i * SIZE, SIZE, &self->destination));
    if (!finish_burst(self))
        return false;

    if (self->method->coalesces)
        submit(self, self->receives,
               pro_recv_datagrams(self->receiving, self->received, PRO_DATAGRAM_ROOM, &self->info));
    for (size_t i = 0; !self->method->coalesces && i < BURST; i++)
        submit(self, &self->receives[i],
               pro_recv_from(self->receiving, self->received + i * SIZE, SIZE, &self->senders[i]));
    return finish_burst(self) && (!self->method->coalesces || self->info.segment_size == SIZE);
}

static outcome open_loop(entrant *self, link_state *state) {
    pro_reason why;
    pro_loop_options options = {.backend = state->method->backend};
    if (pro_loop_create(&state->loop, &options, &why))
        return explain(self, OUTCOME_SKIPPED, "%.150s", why.text);
    int error = pro_adopt(state->loop, state->sender, 0, &state->sending);
    if (!error)
        error = pro_adopt(state->loop, state->receiver, 0, &state->receiving);
    return error ? explain(self, OUTCOME_FAILED, "%s", pro_strerror(error)) : OUTCOME_OK;
}

/* By hand. The headers are made once, and the segment size is an option of the socket. */

static void prepare_headers(link_state *self) {
    size_t size = self->method->segments ? BURST_SIZE : SIZE;
    for (size_t i = 0; i < BURST_SIZE / size; i++) {
        self->pieces[0][i] = (struct iovec){self->sent + i * size, size};
        self->pieces[1][i] = (struct iovec){self->received + i * size, size};
        for (int side = 0; side < 2; side++)
            self->headers[side][i].msg_hdr = (struct msghdr){
                .msg_name = side ? self->senders[i].native : self->destination.native,
                .msg_namelen = sizeof(struct sockaddr_in),
                .msg_iov = &self->pieces[side][i],
                .msg_iovlen = 1};
    }
}

static bool move_by_hand(link_state *self) {
    if (!self->method->segments)
        return sendmmsg(self->sender, self->headers[0], BURST, 0) == BURST &&
               recvmmsg(self->receiver, self->headers[1], BURST, 0, NULL) == BURST;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header = self->headers[1]->msg_hdr;
    header.msg_control = control;
    header.msg_controllen = sizeof control;
    return sendmsg(self->sender, &self->headers[0]->msg_hdr, 0) == BURST_SIZE &&
           recvmsg(self->receiver, &header, 0) == BURST_SIZE && header.msg_controllen;
}

/* The workload */

static bool open_sockets(link_state *self) {
    pro_address *to = &self->destination;
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    self->sender = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    self->receiver = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    return self->sender >= 0 && self->receiver >= 0 && !pro_address_parse(to, "127.0.0.1:0") &&
           !bind(self->receiver, (struct sockaddr *)to->native, to->size) &&
           !getsockname(self->receiver, (struct sockaddr *)to->native, &to->size) &&
           !setsockopt(self->receiver, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
}

static bool set_udp_option(int socket, int name, int value) {
    return !setsockopt(socket, IPPROTO_UDP, name, &value, sizeof value);
}

static outcome start(entrant *self) {
    link_state *state = self->state = aligned_alloc(_Alignof(link_state), sizeof *state);
    if (!state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    memset(state, 0, sizeof *state);
    const method *use = state->method = self->contestant->config;
    if (!open_sockets(state))
        return explain(self, OUTCOME_FAILED, "cannot open the sockets: %s", strerror(errno));
    if ((use->coalesces && !set_udp_option(state->receiver, UDP_GRO, 1)) ||
        (use->segments && !use->backend && !set_udp_option(state->sender, UDP_SEGMENT, SIZE)))
        return explain(self, OUTCOME_SKIPPED, "this kernel has no offload for UDP");
#ifndef PROACTOR_SYSTEM_LINUX
    if (use->coalesces && use->backend)
        return explain(self, OUTCOME_SKIPPED, "a plain POSIX build has no offload for UDP");
#endif
    for (size_t i = 0; i < BURST_SIZE; i++)
        state->sent[i] = (char)(i % 251);
    prepare_headers(state);
    return use->backend ? open_loop(self, state) : OUTCOME_OK;
}

/* Each datagram starts with its number, which the receiver checks. */
static bool move_burst(link_state *self) {
    for (size_t at = 0; at < BURST_SIZE; at += SIZE, self->sequence++)
        memcpy(self->sent + at, &self->sequence, sizeof self->sequence);
    bool intact = self->loop ? move_with_requests(self) : move_by_hand(self);
    for (size_t at = 0; at < BURST_SIZE; at += SIZE)
        intact &= !memcmp(self->received + at, self->sent + at, sizeof self->sequence);
    return intact;
}

static outcome run_round(entrant *self, double *figures) {
    link_state *state = self->state;
    int64_t began = now_ns(), elapsed = 0, count = 0;
    bool intact = true;
    for (; intact && elapsed < self->settings->round_ns; count += BURST, elapsed = now_ns() - began)
        intact = move_burst(state);
    if (!intact || memcmp(state->received, state->sent, BURST_SIZE) != 0)
        return explain(self, OUTCOME_FAILED, "a burst did not arrive as it was sent");
    figures[0] = (double)count * 1e6 / (double)elapsed;
    return OUTCOME_OK;
}

static void stop(entrant *self) {
    link_state *state = self->state;
    if (!state)
        return;
    pro_handle_release(state->sending);
    pro_handle_release(state->receiving);
    pro_loop_destroy(state->loop);
    close(state->sender);
    close(state->receiver);
    free(state);
}

static void describe(const settings *options) {
    (void)options;
    printf("bursts of %d datagrams of %d bytes, sent and received on one core\n", BURST, SIZE);
}

static const contestant contestants[] = {
    {"runs-uring", &(const method){"uring", true, true}},
    {"runs-epoll", &(const method){"epoll", true, true}},
    {"runs-no-gro", &(const method){"uring", true, false}},
    {"singles-uring", &(const method){"uring", false, false}},
    {"singles-epoll", &(const method){"epoll", false, false}},
    {"gso-gro", &(const method){NULL, true, true}},
    {"mmsg", &(const method){NULL, false, false}},
    {0},
};

const workload datagrams_workload = {
    .name = "datagrams",
    .summary = "bursts of datagrams, with and without offload",
    .contestants = contestants,
    .metrics = (const metric[]){{.heading = "k datagrams/s", .paired = true}, {0}},
    .targets = (const target[]){{"runs-uring", 0, AT_LEAST, 10, {"singles-uring", "singles-epoll"}},
                                {"runs-epoll", 0, AT_LEAST, 10, {"singles-uring", "singles-epoll"}},
                                {0}},
    .baseline = "singles-uring",
    .ours = "runs-*,singles-*",
    .seconds = 5,
    .usual_rounds = MANY_ROUNDS,
    .describe = describe,
    .start = start,
    .round = run_round,
    .stop = stop,
};
