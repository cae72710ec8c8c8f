/* Runs a suite's tests on a simulated host. The linker's --wrap puts these functions in the place
 * of the harness's own. A test that calls the system itself is skipped, and names the call. */
#include "export/simulator.h"
#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>

/* NOLINTBEGIN(*reserved-identifier*) */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

static thread_state host; /* of its main thread */
static char skipped_because[256];

static bool is_simulated(void) {
    return pro_sim_current() && host.substitute;
}

typedef void test_body(void);

WRAP(void, runner_skip, const char *reason) {
    (void)snprintf(skipped_because, sizeof skipped_because, "%s", reason);
    pro_sim_fail(pro_sim_current(), "skipped");
}

WRAP(void, need_real_system, const char *reason) {
    (void)snprintf(skipped_because, sizeof skipped_because, "%s is outside the simulation", reason);
    pro_sim_fail(pro_sim_current(), "skipped");
}

/* The search would not see the stacks of the other simulated threads. */
WRAP(bool, sanitizers_find_leaks, void) {
    return !is_simulated() && __real_sanitizers_find_leaks();
}

void __real_test_run(test_body *body);

static int run_on_host(void *body) {
    const simulator_interface *library = pro_private_simulator_interface(pro_version());
    thread_state own = {0};
    library->swap_thread_state(&own);
    host = own;
    library->swap_thread_state(&own);
    __real_test_run(*(test_body **)body);
    return 0;
}

WRAP(void, test_run, test_body *body) {
    const char *seed = getenv("PROACTOR_TEST_SEED");
    pro_sim *sim;
    CHECK_OK(pro_sim_create(&sim, &(pro_sim_options){.seed = seed ? strtoull(seed, NULL, 10) : 0}));
    pro_sim_add_host(
        sim, &(pro_sim_host_options){"test", run_on_host, &body, .addresses = "10.0.0.1 fd00::1"});
    pro_sim_run(sim);
    pro_sim_outcome outcome;
    pro_sim_get_outcome(sim, &outcome);
    if (outcome.error && !*skipped_because)
        pro_sim_write_timeline(sim, pro_text_to_file, stderr);
    pro_sim_destroy(sim);
    if (*skipped_because)
        __real_runner_skip(skipped_because);
    if (outcome.error)
        FAIL("%s", outcome.message);
    CHECK(!__real_sanitizers_find_leaks());
}

/* What the harness needs of a system */

static size_t count_descriptors(void) {
    enum {
        WIDEST_GAP = 256
    };
    size_t count = 0;
    for (pro_fd fd = SUBSTITUTE_FD_FIRST, end = fd + WIDEST_GAP; fd < end; fd++) {
        os_call adopt = {.code = CALL_ADOPT, .descriptor = &(os_descriptor){.fd = fd}};
        if (host.backend->methods.perform(host.backend, &adopt) == 0) {
            count++;
            end = fd + WIDEST_GAP;
        }
    }
    return count;
}

WRAP(size_t, open_descriptors, void) {
    return count_descriptors();
}

WRAP(size_t, open_descriptors_at_rest, void) {
    return count_descriptors();
}

static void make_directory(const char *path) {
    pro_loop *loop;
    CHECK_OK(pro_loop_create(&loop, NULL, NULL));
    CHECK_OK(pro_block_on(loop, pro_make_directory(NULL, path, 0700)));
    CHECK_OK(pro_loop_destroy(loop));
}

WRAP(const char *, test_path, const char *name) {
    static bool exists;
    if (!exists)
        make_directory("/test");
    exists = true;
    size_t size = sizeof "/test/" + strlen(name);
    char *path = test_alloc(size);
    (void)snprintf(path, size, "/test/%s", name);
    return path;
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
     void *arg) {
    if (!is_simulated())
        return __real_pthread_create(thread, attributes, run, arg);
    return -host.substitute->thread_start(thread, "test", run, arg);
}

WRAP(int, pthread_join, pthread_t thread, void **result) {
    if (!is_simulated())
        return __real_pthread_join(thread, result);
    host.substitute->thread_join(thread);
    return 0;
}

WRAP(void, nap, void) {
    for (pro_time end = pro_now() + 200 * PRO_MICROSECOND; pro_now() < end;)
        host.substitute->thread_yield();
}

WRAP(const void *, thread_identity, void) {
    return (const void *)(uintptr_t)host.substitute->thread_id(); /* NOLINT(*int-to-ptr) */
}

/* What is outside the simulation. These take at most six integers or pointers. */

#define OUTSIDE(name)                                                                              \
    WRAP(long, name, long a, long b, long c, long d, long e, long f) {                             \
        if (is_simulated())                                                                        \
            __wrap_need_real_system(#name);                                                        \
        return __real_##name(a, b, c, d, e, f);                                                    \
    }

/* clang-format off */
OUTSIDE(access) OUTSIDE(bind) OUTSIDE(chdir) OUTSIDE(chmod) OUTSIDE(chown) OUTSIDE(close)
OUTSIDE(connect) OUTSIDE(dup) OUTSIDE(dup2) OUTSIDE(fcntl64) OUTSIDE(fopen64) OUTSIDE(fork)
OUTSIDE(fstat64) OUTSIDE(getrlimit64) OUTSIDE(getsockopt) OUTSIDE(if_nametoindex) OUTSIDE(ioctl)
OUTSIDE(lseek64) OUTSIDE(mkdir) OUTSIDE(mkfifo) OUTSIDE(mount) OUTSIDE(open64) OUTSIDE(opendir)
OUTSIDE(pipe) OUTSIDE(poll) OUTSIDE(posix_openpt) OUTSIDE(prctl) OUTSIDE(raise) OUTSIDE(read)
OUTSIDE(recv) OUTSIDE(sem_init) OUTSIDE(send) OUTSIDE(setenv) OUTSIDE(setrlimit64)
OUTSIDE(setsockopt) OUTSIDE(sigaction) OUTSIDE(signal) OUTSIDE(socket) OUTSIDE(socketpair)
OUTSIDE(stat64) OUTSIDE(statvfs64) OUTSIDE(symlink) OUTSIDE(syscall) OUTSIDE(time) OUTSIDE(umask)
OUTSIDE(unshare) OUTSIDE(write) OUTSIDE(fchown) OUTSIDE(fstatfs64) OUTSIDE(pthread_sigmask)
/* NOLINTEND(*reserved-identifier*) */
