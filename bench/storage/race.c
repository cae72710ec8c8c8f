#include "race.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = 1 << 20
};

/* The config is a program beside proactor-bench, or NULL for the system's cp. */
const contestant race_contestants[] = {{"proactor-cp", "proactor-cp"}, {"cp", NULL}, {0}};

const metric race_metrics[] = {[COLD_RATE] = {.heading = "cold MB/s", .paired = true},
                               [WARM_RATE] = {.heading = "warm MB/s", .paired = true},
                               [WARM_CPU] = {.heading = "warm CPU ms", .paired = true},
                               {0}};

typedef struct tree {
    char name[48];
    source_shape shape;
} tree;

/* `seed` tells the files of a tree apart. On failure it returns false with errno set. */
typedef bool file_action(int fd, int seed, int size);

static outcome visit(entrant *self, const tree *files, int flags, file_action *action) {
    char path[PATH_MAX];
    const source_shape *shape = &files->shape;
    for (int folder = 0; folder < shape->folders; folder++) {
        if (flags & O_CREAT && mkdir(stage_path(path, "%s/%d", files->name, folder), 0700) < 0)
            return stage_blame(self, path);
        for (int file = 0; file < shape->files; file++) {
            stage_path(path, "%s/%d/%d", files->name, folder, file);
            int fd = open(path, flags | O_CLOEXEC, 0644);
            if (fd < 0)
                return stage_blame(self, path);
            bool done = action(fd, folder * shape->files + file, shape->file_size);
            outcome result = done ? OUTCOME_OK : stage_blame(self, path);
            close(fd);
            if (!done)
                return result;
        }
    }
    return OUTCOME_OK;
}

/* The contents of a file from `offset` on, and how many bytes of them that is. */
static const void *chunk_at(int seed, int size, int offset, size_t *length) {
    static uint64_t words[CHUNK_SIZE / sizeof(uint64_t)];
    *length = (size_t)(size - offset < CHUNK_SIZE ? size - offset : CHUNK_SIZE);
    for (size_t i = 0; i * sizeof *words < *length; i++)
        words[i] = ((uint64_t)seed << 32) + (uint64_t)offset + i + 1;
    return words;
}

static bool fill(int fd, int seed, int size) {
    size_t length;
    for (int offset = 0; offset < size; offset += CHUNK_SIZE) {
        const void *chunk = chunk_at(seed, size, offset, &length);
        errno = ENOSPC; /* if it comes up short */
        if (write(fd, chunk, length) != (ssize_t)length)
            return false;
    }
    return true;
}

static bool compare(int fd, int seed, int size) {
    static char found[CHUNK_SIZE];
    size_t length;
    errno = EBADMSG; /* if it differs */
    for (int offset = 0; offset < size; offset += CHUNK_SIZE) {
        const void *chunk = chunk_at(seed, size, offset, &length);
        if (read(fd, found, sizeof found) != (ssize_t)length || memcmp(found, chunk, length) != 0)
            return false;
    }
    return true;
}

static bool evict(int fd, int seed, int size) {
    (void)seed, (void)size;
    errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return !errno;
}

/* A copy is emptied, so that the disk is not busy with it during the next. It is not removed until
 * the end: ext4 without a journal is slow to find a free inode among freshly deleted ones. */
static bool compare_and_empty(int fd, int seed, int size) {
    return compare(fd, seed, size) && ftruncate(fd, 0) == 0;
}

static outcome ensure_source(entrant *self, const tree *source) {
    char path[PATH_MAX];
    if (mkdir(stage_path(path, "%s", source->name), 0700) < 0)
        return errno == EEXIST ? OUTCOME_OK : stage_blame(self, path);
    outcome result = visit(self, source, O_WRONLY | O_CREAT, fill);
    int fd = open(path, O_RDONLY | O_CLOEXEC); /* only clean pages can be evicted */
    if (result == OUTCOME_OK && (fd < 0 || syncfs(fd) < 0))
        result = stage_blame(self, path);
    if (fd >= 0)
        close(fd);
    return result;
}

static source_shape scaled(const settings *options, source_shape shape) {
    if (stage_is_trial(options) && shape.folders > 1)
        shape = (source_shape){2, shape.files / 20, shape.file_size};
    else if (stage_is_trial(options))
        shape.file_size /= 64;
    return shape;
}

outcome race_run(entrant *self, source_shape shape, bool cold, double figures[RACE_FIGURES]) {
    static int copies;
    tree source = {.shape = scaled(self->settings, shape)}, copy = source;
    snprintf(source.name, sizeof source.name, "source-%dx%d", shape.folders, shape.files);
    snprintf(copy.name, sizeof copy.name, "copy-%d", ++copies);
    outcome result = ensure_source(self, &source);
    if (result == OUTCOME_OK && cold)
        result = visit(self, &source, O_RDONLY, evict);
    if (result != OUTCOME_OK)
        return result;

    const char *ours = self->contestant->config;
    char paths[4][PATH_MAX];
    const char *argv[] = {
        stage_program(paths[0], "bench/timed"),  ours ? stage_program(paths[1], ours) : "cp", "-r",
        stage_path(paths[2], "%s", source.name), stage_path(paths[3], "%s", copy.name),       NULL};
    result = stage_measure(self, argv, figures, RACE_FIGURES);
    return result == OUTCOME_OK ? visit(self, &copy, O_RDWR, compare_and_empty) : result;
}

/* The cold copy leaves the source in the cache for the warm one. */
outcome race_round(entrant *self, source_shape shape, double *figures) {
    static char past_warm_up;
    if (self->state != &past_warm_up) { /* each copy is a new process, so it would warm nothing */
        self->state = &past_warm_up;
        return OUTCOME_OK;
    }
    double cold[RACE_FIGURES], warm[RACE_FIGURES];
    outcome result = race_run(self, shape, true, cold);
    if (result == OUTCOME_OK)
        result = race_run(self, shape, false, warm);
    if (result != OUTCOME_OK)
        return result;
    shape = scaled(self->settings, shape);
    double megabytes = 1e-6 * shape.folders * shape.files * shape.file_size;
    figures[COLD_RATE] = megabytes / cold[RACE_SECONDS];
    figures[WARM_RATE] = megabytes / warm[RACE_SECONDS];
    figures[WARM_CPU] = warm[RACE_CPU_SECONDS] * 1e3;
    return OUTCOME_OK;
}
