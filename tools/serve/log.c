#include "log.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

/* After a write, lines are collected for this long before the next. */
#define BATCH_DELAY (10 * PRO_MILLISECOND)
/* How long log_close waits for a stalled reader of the log. */
#define CLOSE_TIMEOUT (2 * PRO_SECOND)

struct access_log {
    pro_task wake; /* first, so that on_woken can cast it to the log */
    pro_loop *loop;
    pro_inbox *inbox;
    const char *path; /* NULL for standard output */
    pro_handle *file;
    pro_op op;
    text writing;
    int last_error;
    bool must_reopen;

    pthread_mutex_t lock; /* guards the fields below */
    text queued;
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
    text_free(&self->writing);
    if (self->must_reopen) {
        self->must_reopen = false;
        pro_submit(self->loop, &self->op, open_for_appending(self->path), on_reopened, self);
        return;
    }
    pthread_mutex_lock(&self->lock);
    self->writing = self->queued;
    self->queued = (text){0};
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

static void add_line(access_log *self, const text *line) {
    pthread_mutex_lock(&self->lock);
    if (!line->failed && self->queued.size + line->size <= LOG_QUEUE_LIMIT &&
        text_grow(&self->queued, line->size))
        text_add_bytes(&self->queued, line->data, line->size);
    else
        self->dropped++;
    schedule_write(self);
    pthread_mutex_unlock(&self->lock);
}

static void add_request_line(text *line, const http_request *request) {
    const request_line *parsed = &request->line;
    if (!parsed->target_size) {
        text_add(line, "-");
        return;
    }
    text_add_logged(line, request->saved.data, parsed->method_size + 1 + parsed->target_size);
    if (parsed->part == LINE_ENDED) {
        text_add(line, " ");
        text_add_bytes(line, parsed->version, parsed->version_size - strlen("\r\n"));
    }
}

static void add_field(text *line, const char *value) {
    text_add(line, " \"");
    text_add_logged(line, value ? value : "-", value ? strlen(value) : 1);
    text_add(line, "\"");
}

void log_exchange(access_log *self, const char *peer, const exchange *finished) {
    char inline_buffer[512];
    char date[DATE_SIZE];
    text line = TEXT_IN(inline_buffer);
    uint64_t sent = finished->bytes_sent;
    text_add(&line, peer ? peer : "-");
    text_add(&line, " - - [");
    text_add(&line, date_format(date, "%d/%b/%Y:%H:%M:%S +0000", time(NULL)));
    text_add(&line, "] \"");
    add_request_line(&line, &finished->request);
    text_add(&line, "\" ");
    text_add_number(&line, (uint64_t)finished->status);
    text_add(&line, " ");
    text_add_number(&line, sent > finished->head_size ? sent - finished->head_size : 0);
    add_field(&line, request_field(&finished->request, FIELD_REFERER));
    add_field(&line, request_field(&finished->request, FIELD_USER_AGENT));
    text_add(&line, "\n");
    add_line(self, &line);
    text_free(&line);
}

char *log_name_peer(const pro_handle *socket) {
    pro_address address;
    char name[PRO_ADDRESS_TEXT_SIZE];
    if (pro_socket_peer_address(socket, &address) ||
        pro_address_family(&address) == PRO_FAMILY_UNIX)
        return NULL;
    pro_address_format(&address, name);
    return name[0] == '[' ? strndup(name + 1, strcspn(name + 1, "]"))
                          : strndup(name, strcspn(name, ":"));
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
