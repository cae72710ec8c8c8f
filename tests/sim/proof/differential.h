/* Random programs, which are run on the kernel and on a simulated host. Each writes down every
 * result that the contract fixes, and the two records must be the same. */
#ifndef TESTS_SIM_PROOF_DIFFERENTIAL_H
#define TESTS_SIM_PROOF_DIFFERENTIAL_H

#include "model/model.h"
#include "support/simulation.h"

typedef struct program {
    void (*run)(struct program *self);
    uint64_t random;
    pro_loop *loop;
    pro_handle *folder; /* an empty one */
    const char *pattern;
    bool has_xattrs; /* the real file system does */
    char record[1 << 16];
    size_t size;
    unsigned successes;
} program;

#define PATTERN_BYTES (1 << 15)

static inline uint32_t pick(program *self, uint64_t bound) {
    return random_below(&self->random, bound);
}

__attribute__((format(printf, 2, 3))) void note(program *self, const char *format, ...);
void note_bytes(program *self, const void *data, size_t size);

/* Runs a request, and ends the line with its error and count. */
pro_result perform(program *self, pro_request request);

void run_file_program(program *self);
void run_socket_program(program *self);

#endif
