/* The event loop of the liburing peers: a multishot accept into direct descriptors, and one system
 * call a turn. It is a header so that each peer's handlers are inlined into it. */
#ifndef BENCH_RING_SERVER_H
#define BENCH_RING_SERVER_H

#include "peer.h"
#include "ring.h"

#include <stdlib.h>
#include <sys/resource.h>

/* A tag is a connection's address with one of these in its low bits. */
enum event {
    ACCEPTED,
    RECEIVED,
    SENT,
    POLLED,
    CLOSE_FAILED,
    IGNORED,
    EVENT_MASK = 7
};

enum {
    MAX_SLOTS = 16384
};

typedef struct connection connection;

/* Defined by the peer. */
static void on_accepted(int slot);
static void on_received(connection *client, const struct io_uring_cqe *cqe);
static void on_sent(connection *client, int result);
static void on_turn_end(void);
#ifdef RING_SERVER_POLLS
static void on_polled(connection *client, const struct io_uring_cqe *cqe);
#else
#define on_polled(client, cqe) abort()
#endif

static struct io_uring ring;

static inline uint64_t tag(connection *client, enum event kind) {
    return (uintptr_t)client | kind;
}

static inline void send_all(connection *client, int slot, const char *data, size_t size) {
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_send(sqe, slot, data, size, MSG_WAITALL | MSG_NOSIGNAL);
    sqe->flags = IOSQE_FIXED_FILE;
    sqe->user_data = tag(client, SENT);
}

static inline void close_slot(int slot) {
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_close_direct(sqe, (unsigned)slot);
    sqe->flags = IOSQE_CQE_SKIP_SUCCESS;
    sqe->user_data = CLOSE_FAILED;
}

static inline void accept_each(int listener) {
    struct io_uring_sqe *sqe = ring_next_sqe(&ring);
    io_uring_prep_multishot_accept_direct(sqe, listener, NULL, NULL, 0);
    sqe->user_data = ACCEPTED;
}

static inline void dispatch(const struct io_uring_cqe *cqe, int listener) {
    enum event kind = cqe->user_data & EVENT_MASK;
    connection *client = (connection *)(uintptr_t)(cqe->user_data - kind);
    if (kind == RECEIVED) {
        on_received(client, cqe);
    } else if (kind == SENT) {
        on_sent(client, cqe->res);
    } else if (kind == POLLED) {
        on_polled(client, cqe);
    } else if (kind != IGNORED) {
        peer_check(cqe->res, kind == ACCEPTED ? "accept" : "close");
        on_accepted(cqe->res);
        if (!(cqe->flags & IORING_CQE_F_MORE))
            accept_each(listener);
    }
}

/* `ring` must be open. */
static inline _Noreturn void serve(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    unsigned slots = files.rlim_cur < MAX_SLOTS ? (unsigned)files.rlim_cur : MAX_SLOTS;
    peer_check(io_uring_register_files_sparse(&ring, slots), "cannot register files");
    int listener = peer_listen();
    accept_each(listener);
    peer_announce(listener, "liburing", LIBURING_VERSION);
    for (;;) {
        int submitted = io_uring_submit_and_wait(&ring, 1);
        peer_check(submitted == -EINTR ? 0 : submitted, "io_uring_enter");
        unsigned head;
        unsigned seen = 0;
        struct io_uring_cqe *cqe;
        io_uring_for_each_cqe (&ring, head, cqe) {
            dispatch(cqe, listener);
            seen++;
        }
        io_uring_cq_advance(&ring, seen);
        on_turn_end();
    }
}

#endif
