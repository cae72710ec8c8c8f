#include "readers.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    FILE_MIB = 256,
    TRIAL_FILE_MIB = 4,
    USUAL_DEPTH = 32,
    FIO_RATE_FIELD = 7,
    ARGUMENT_SIZE = 48
};

typedef struct reader {
    const char *helper;  /* NULL for fio */
    const char *setting; /* the helper's last argument */
    int batch;           /* how many reads fio submits and waits for together */
} reader;

static const reader on_uring = {"bench/reads_proactor", "uring", 0};
static const reader on_epoll = {"bench/reads_proactor", "epoll", 0};
static const reader libuv_4 = {"bench/reads_libuv", "4", 0};
static const reader libuv_32 = {"bench/reads_libuv", "32", 0};

const contestant readers[] = {
    {"proactor-uring", &on_uring},
    {"proactor-epoll", &on_epoll},
    {"fio-1", &(const reader){.batch = 1}},
    {"fio-8", &(const reader){.batch = 8}},
    {"fio-32", &(const reader){.batch = 32}},
    {"libuv-4", &libuv_4},
    {"libuv-32", &libuv_32},
    {0},
};

const contestant sweep_readers[] = {
    {"proactor-uring", &on_uring},
    {"proactor-epoll", &on_epoll},
    {"fio-8", &(const reader){.batch = 8}},
    {"libuv-4", &libuv_4},
    {"libuv-32", &libuv_32},
    {0},
};

const metric reader_metrics[] = {{.heading = "reads/s", .paired = true}, {0}};

static const int sweep_depths[] = {1, 4, 32, 128};
const metric sweep_metrics[] = {{.heading = "depth 1", .paired = true},
                                {.heading = "depth 4", .paired = true},
                                {.heading = "depth 32", .paired = true},
                                {.heading = "depth 128", .paired = true},
                                {0}};

static bool bypasses_cache;
static uint64_t words[(1 << 20) / sizeof(uint64_t)];

static int mebibytes_for(const settings *options) {
    return stage_is_trial(options) ? TRIAL_FILE_MIB : FILE_MIB;
}

void readers_describe(const settings *options) {
    printf("reads a second of a %d MiB file in %s (TMPDIR); every reader may use both CPUs\n",
           mebibytes_for(options), stage_parent());
}

static bool fill_file(int fd, int mebibytes) {
    for (uint64_t offset = 0; mebibytes--;) {
        for (size_t i = 0; i < sizeof words / sizeof *words; i++, offset += sizeof *words)
            words[i] = offset;
        errno = ENOSPC; /* if it comes up short */
        if (write(fd, words, sizeof words) != (ssize_t)sizeof words)
            return false;
    }
    return fsync(fd) == 0;
}

static outcome start(entrant *self, bool direct) {
    outcome result = stage_enter(self);
    if (result != OUTCOME_OK)
        return result;
    bypasses_cache = direct;
    char path[PATH_MAX];
    int fd = open(stage_path(path, "blocks"), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return stage_blame(self, path);
    int mebibytes = mebibytes_for(self->settings);
    if (lseek(fd, 0, SEEK_END) == 0 && !fill_file(fd, mebibytes))
        result = stage_blame(self, path);
    else if (direct && fcntl(fd, F_SETFL, O_DIRECT) < 0)
        result = explain(self, OUTCOME_SKIPPED, "%s has no direct I/O", stage_parent());
    else if (direct)
        posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
    if (result != OUTCOME_OK)
        unlink(path);
    return result;
}

outcome reader_start_direct(entrant *self) {
    return start(self, true);
}

outcome reader_start_cached(entrant *self) {
    return start(self, false);
}

static char *spell(char text[ARGUMENT_SIZE], const char *prefix, int number, const char *suffix) {
    snprintf(text, ARGUMENT_SIZE, "%s%d%s", prefix, number, suffix);
    return text;
}

static outcome run_fio(entrant *self, int depth, int milliseconds, double *rate) {
    const reader *kind = self->contestant->config;
    int batch = kind->batch < depth ? kind->batch : depth;
    char path[PATH_MAX], texts[5][ARGUMENT_SIZE], output[OUTPUT_SIZE];
    /* clang-format off */
    const char *argv[] = {
        "fio", "--name=reads", "--filename", stage_path(path, "blocks"), "--readonly", "--thread",
        "--minimal", "--ioengine=io_uring", "--rw=randread", "--bs=4k", "--time_based",
        bypasses_cache ? "--direct=1" : "--direct=0", "--invalidate=0", "--randrepeat=0",
        "--norandommap", "--gtod_reduce=1", "--fixedbufs", "--registerfiles", "--nonvectored=1",
        "--disk_util=0", "--clocksource=clock_gettime",
        spell(texts[0], "--runtime=", milliseconds, "ms"),
        spell(texts[1], "--iodepth=", depth, ""),
        spell(texts[2], "--iodepth_batch_submit=", batch, ""),
        spell(texts[3], "--iodepth_batch_complete_min=", batch, ""),
        spell(texts[4], "--iodepth_batch_complete_max=", depth, ""), NULL};
    /* clang-format on */
    outcome result = stage_run(self, argv, output);
    if (result != OUTCOME_OK)
        return strstr(output, "func=io_queue_init") ? OUTCOME_SKIPPED : result;

    /* The terse line is "3;fio-VERSION;" and more fields. */
    const char *line = strstr(output, "3;fio-");
    const char *field = line;
    for (int i = 0; field && i < FIO_RATE_FIELD; i++)
        field = strchr(field + 1, ';');
    if (!field)
        return explain(self, OUTCOME_FAILED, "fio printed no rate");
    *rate = strtod(field + 1, NULL);
    return explain(self, OUTCOME_OK, "%.*s", (int)strcspn(line + 2, ";"), line + 2);
}

static outcome measure(entrant *self, int depth, int64_t duration_ns, double *rate) {
    const reader *kind = self->contestant->config;
    int milliseconds = (int)(duration_ns / 1000000) + 1;
    if (!kind->helper)
        return run_fio(self, depth, milliseconds, rate);
    char program[PATH_MAX], path[PATH_MAX], texts[2][ARGUMENT_SIZE];
    const char *argv[] = {stage_program(program, kind->helper),
                          stage_path(path, "blocks"),
                          bypasses_cache ? "direct" : "cached",
                          spell(texts[0], "", depth, ""),
                          spell(texts[1], "", milliseconds, ""),
                          kind->setting,
                          NULL};
    return stage_measure(self, argv, rate, 1);
}

/* A system may reclaim idle pages at any time, even with memory to spare. */
static outcome warm_cache(entrant *self) {
    if (bypasses_cache)
        return OUTCOME_OK;
    char path[PATH_MAX];
    int fd = open(stage_path(path, "blocks"), O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return stage_blame(self, path);
    while (read(fd, words, sizeof words) > 0)
        continue;
    close(fd);
    return OUTCOME_OK;
}

outcome reader_round(entrant *self, double *figures) {
    outcome result = warm_cache(self);
    int64_t duration_ns = self->settings->round_ns;
    return result == OUTCOME_OK ? measure(self, USUAL_DEPTH, duration_ns, figures) : result;
}

outcome sweep_round(entrant *self, double *figures) {
    outcome result = warm_cache(self);
    for (int i = 0; result == OUTCOME_OK && sweep_metrics[i].heading; i++)
        result = measure(self, sweep_depths[i], self->settings->round_ns / 3, &figures[i]);
    return result;
}
