/* What the classic server models share, so that each file shows only how it waits and who works.
 * All echo, and do the jobs of peers/job.h. Each of these exits with a message on failure. */
#ifndef BENCH_MODEL_H
#define BENCH_MODEL_H

#include <stdbool.h>
#include <stdint.h>

/* Prepares the job, listens and tells the harness. Accepting blocks. */
int model_listen(const char *description);

/* Waits for the next connection. */
int model_accept(int listener);

/* Receives once and sends the reply. It blocks until the reply has gone, which a reactor may do
 * only because the benchmark's clients always read. Returns false if the connection is over. */
bool model_serve_once(int socket);

/* Runs `function(number)` on a thread that nobody joins. */
void model_spawn(void (*function)(int), int number);

/* How many CPUs the server was given. */
int model_cpus(void);

int model_create_poller(void);
void model_watch(int poller, int operation, int socket, uint32_t events);

#endif
