#include "log.h"

#include "log_line.h"

#include <proactor/proactor.h>

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After a write, lines are collected for this long before the next. */
#define BATCH_DELAY (10 * PRO_MILLISECOND)
/* How long log_close waits for a stalled reader of the log. */
#define CLOSE_TIMEOUT (2 * PRO_SECOND)

typedef struct lines {
    char *data;
    size_t size;
    size_t capacity;
} lines;

struct access_log {
    pro_task wake; /* first, so that on_woken can cast it to the log */
    pro_loop *loop;
    pro_inbox *inbox;
    const char *path; /* NULL for standard output */
    pro_handle *file;
    pro_op op;
    lines writing;
    int last_error;
    bool must_reopen;

    pthread_mutex_t lock; /* guards the fields below */
    lines queued;
    size_t dropped;
    bool write_scheduled; /* the loop will write `queued` without another post */
};

static void write_queued(access_log *self);

static void on_batch_due(pro_op *op, pro_result result, void *arg) {
    (void)op, (void)result;
    write_queued(arg);
}

static void on_written(pro_op *op, pro_result result, void *arg) {
    access_log *self = arg;
    if (result.error && result.error != self->last_error)
        warnx("cannot write the log: %s", pro_result_message(result));
    self->last_error = result.error;
    pro_submit(self->loop, op, pro_sleep(BATCH_DELAY), on_batch_due, self);
}

static pro_request open_for_appending(const char *path) {
    return pro_open(path, PRO_OPEN_APPEND | PRO_OPEN_CREATE, 0666);
}

static void on_reopened(pro_op *op, pro_result result, void *arg) {
    (void)op;
    access_log *self = arg;
    if (result.error) {
        warnx("cannot reopen the log '%s': %s; the old file stays in use", self->path,
              pro_result_message(result));
    } else {
        pro_handle_release(self->file);
        self->file = result.handle;
    }
    write_queued(self);
}

/* The file is reopened between two writes, so no line is split between two files. */
static void write_queued(access_log *self) {
    free(self->writing.data);
    self->writing = (lines){0};
    if (self->must_reopen) {
        self->must_reopen = false;
        pro_submit(self->loop, &self->op, open_for_appending(self->path), on_reopened, self);
        return;
    }
    pthread_mutex_lock(&self->lock);
    self->writing = self->queued;
    self->queued = (lines){0};
    self->write_scheduled = self->writing.size > 0;
    size_t dropped = self->dropped;
    self->dropped = 0;
    pthread_mutex_unlock(&self->lock);
    if (dropped)
        warnx("dropped %zu lines of the log, which could not be written fast enough", dropped);
    if (self->writing.size)
        pro_submit(self->loop, &self->op,
                   pro_write(self->file, self->writing.data, self->writing.size), on_written, self);
}

static void on_woken(pro_task *task) {
    write_queued((access_log *)task);
}

/* The caller holds the lock. */
static void schedule_write(access_log *self) {
    if (!self->write_scheduled)
        self->write_scheduled = pro_post_task(self->inbox, &self->wake) == 0;
}

void log_reopen(access_log *self) {
    if (!self || !self->path)
        return;
    self->must_reopen = true;
    pthread_mutex_lock(&self->lock);
    schedule_write(self);
    pthread_mutex_unlock(&self->lock);
}

static bool append(lines *queue, const char *line, size_t size) {
    size_t needed = queue->size + size;
    if (needed > LOG_QUEUE_LIMIT)
        return false;
    if (needed > queue->capacity) {
        char *grown = realloc(queue->data, 2 * needed);
        if (!grown)
            return false;
        queue->data = grown;
        queue->capacity = 2 * needed;
    }
    memcpy(queue->data + queue->size, line, size);
    queue->size = needed;
    return true;
}

void log_exchange(pro_http_exchange *finished, void *log) {
    access_log *self = log;
    char short_line[512];
    char *line = short_line;
    size_t size = log_line_format(line, sizeof short_line, finished);
    if (size > sizeof short_line && (line = pro_http_allocate(finished, size)))
        log_line_format(line, size, finished);
    pthread_mutex_lock(&self->lock);
    if (!line || !append(&self->queued, line, size))
        self->dropped++;
    schedule_write(self);
    pthread_mutex_unlock(&self->lock);
}

access_log *log_open(pro_loop *loop, const char *file) {
    access_log *self = calloc(1, sizeof *self);
    if (!self)
        errx(1, "out of memory");
    pro_result opened = {0};
    if (file)
        opened = pro_block_on(loop, open_for_appending(file));
    else
        opened.error = pro_adopt(loop, STDOUT_FILENO, 0, &opened.handle);
    if (opened.error)
        errx(1, "cannot log to '%s': %s", file ? file : "standard output",
             pro_result_message(opened));
    self->wake.run = on_woken;
    self->loop = loop;
    self->inbox = pro_loop_inbox(loop);
    self->path = file;
    self->file = opened.handle;
    pthread_mutex_init(&self->lock, NULL);
    return self;
}

void log_close(access_log *self) {
    if (!self)
        return;
    pro_time deadline = pro_now() + CLOSE_TIMEOUT;
    while (self->write_scheduled) {
        pro_time left = deadline - pro_now();
        if (left <= 0)
            pro_handle_close(self->file);
        if (pro_loop_run_once(self->loop, left > 0 ? left : BATCH_DELAY))
            break;
    }
    pro_handle_release(self->file);
    pro_inbox_release(self->inbox);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
