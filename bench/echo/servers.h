#ifndef BENCH_ECHO_SERVERS_H
#define BENCH_ECHO_SERVERS_H

#include "harness/server.h"

/* A contestant's config: a program that uses libproactor, or any other. */
#define ON_BACKEND(program, name) (&(const server_program){.path = (program), .backend = (name)})
#define PEER(program, library) (&(const server_program){.path = (program), .needs = (library)})

/* Every server that echoes TCP. */
extern const contestant echo_servers[];

/* Each hands every reply to its library separately, as a server that parses requests would. */
extern const contestant reply_writers[];

/* Those that also do the jobs of peers/job.h. */
extern const contestant job_servers[];

/* Those of echo_servers that most workloads have time for. */
#define ECHO_REGULARS "handlers-uring,handlers-epoll,liburing-multishot,libuv,libevent,asio-*"

#endif
