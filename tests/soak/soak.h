/* The clients of a soak, against one server on loopback. Any fault ends the process with status 1.
 */
#ifndef TESTS_SOAK_SOAK_H
#define TESTS_SOAK_SOAK_H

#include <proactor/proactor.h>
#include <proactor/tls.h>

/* The start of the file `payload`, which an HTTP server has as /SIZE. */
enum {
    SMALL = 1000,
    MEDIUM = 40000,
    LARGE = 300000,
    VAST = 6000000 /* more than the kernel buffers for a connection */
};

/* Reached only by a soak that is failing. */
#define PATIENCE (120 * PRO_SECOND)

typedef struct soak {
    const char *name;
    bool speaks_http;    /* or else it echoes */
    pro_tls_config *tls; /* or NULL */
    pro_address address;
    pro_time timeout; /* after which the server drops a silent client */
    const char *payload;
    pro_time round_end;
    uint64_t random_state;

    uint64_t exchanges;
    uint64_t bytes_checked;
    uint64_t late; /* clients that were held up for the timeout, and so were rightly dropped */
} soak;

/* A number below `bound`, from a fixed sequence. */
static inline size_t pick(soak *run, size_t bound) {
    run->random_state = run->random_state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(run->random_state >> 33) % bound;
}

/* exchange.c. These run in fibers, and return the connection's errors. */

typedef struct manner {
    size_t size;       /* one of the four above; the exchange may take only a part */
    pro_time stall;    /* before the first read */
    pro_time pause;    /* after each read, and each piece of an HTTP request */
    bool leaves_early; /* at a random byte of the reply */
} manner;

/* Asks for some of the payload, or has it echoed, and checks each byte that comes. */
int exchange(soak *run, pro_handle *socket, manner how);

/* Keeps asking and never reads, until the connection fails. */
int flood(soak *run, pro_handle *socket);

/* clients.c */

typedef struct client_kind {
    const char *name;
    int (*visit)(soak *run, pro_handle *socket);
    int at_once;
    pro_time rest; /* on average, between one client's visits */
    soak *run;
    uint64_t visits;
} client_kind;

/* It ends with a zeroed entry. */
extern client_kind client_kinds[];

/* Visits until the round ends. `arg` is one of the above. */
pro_result run_client(void *arg);

/* Keeps one connection busy until it is cancelled. For this and the next, `arg` is the soak. */
pro_result run_resident(void *arg);

/* Holds a connection for a while without a word, and waits for the server to let go of it. */
pro_result run_bystander(void *arg);

/* usage_linux.c */

typedef struct usage {
    long memory_kib; /* resident and anonymous */
    int descriptors;
    int sockets;
    double cpu_seconds;
} usage;

usage usage_of(int process);

#endif
