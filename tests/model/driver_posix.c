/* Making runs in a child process, and saying how to replay the one that failed. */
#include "support/posix.h"
#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    SECONDS_PER_RUN_MAX = 30,
    /* With one run that hangs, still within a test's time. */
    SECONDS_MAX = TEST_TIME_LIMIT_SECONDS - SECONDS_PER_RUN_MAX
};

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    if (!text || !*text)
        return otherwise;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    if (*end || *text == '-')
        FAIL("%s must be a whole number, not \"%s\"", name, text);
    return value;
}

static void make_runs(volatile uint64_t *seed, uint64_t runs) {
    uint64_t first = *seed;
    if (world.plan->scarce)
        limit_descriptors();
    size_t descriptors = open_descriptors();
    uint64_t memory = memory_in_use();
    pro_time limit = pro_now() + SECONDS_MAX * PRO_SECOND;
    for (; *seed - first < runs && pro_now() < limit; ++*seed) {
        alarm(SECONDS_PER_RUN_MAX);
        run_once(*seed);
        CHECK_EQ(memory_in_use(), memory);
        CHECK_EQ(open_descriptors(), descriptors);
    }
    fprintf(stderr,
            "%s on %s: seeds %" PRIu64 " to %" PRIu64 "%s, %" PRIu64 " operations, %" PRIu64
            " requests, %" PRIu64 " bytes compared\n",
            world.plan->test, world.info.backend, first, *seed - 1,
            *seed - first < runs ? " (out of time)" : "", world.operations, world.requests,
            world.bytes_compared);
    --*seed;
    if (world.plan->conclude)
        world.plan->conclude();
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

bool model_is_setting_up(void) {
    return atomic_load_explicit(&world.setting_up, memory_order_relaxed);
}

void model_check(const model_plan *plan) {
    world.plan = plan;
    world.pattern = test_pattern(PATTERN_SIZE);
    world.file_path = test_path("file");
    world.socket_path = test_path("socket");
    uint64_t runs = setting("PROACTOR_MODEL_RUNS", plan->runs);
    CHECK_GE(runs, 1);
    uint64_t *seed =
        mmap(NULL, sizeof *seed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(seed != MAP_FAILED);
    *seed = setting("PROACTOR_MODEL_SEED", 1);

    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0) {
        make_runs(seed, runs);
        _exit(EXIT_SUCCESS);
    }
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    uint64_t last = *seed;
    munmap(seed, sizeof *seed);
    if (status != 0)
        FAIL("seed %" PRIu64 " failed (%s). To replay it: PROACTOR_BACKEND=%s "
             "PROACTOR_TEST_FEATURES=%s PROACTOR_MODEL_SEED=%" PRIu64
             " PROACTOR_MODEL_RUNS=1 bin/test-%.*s --filter %s",
             last, WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "see above",
             variable("PROACTOR_BACKEND"), variable("PROACTOR_TEST_FEATURES"), last,
             (int)strcspn(plan->test, "/"), plan->test, plan->test);
}
