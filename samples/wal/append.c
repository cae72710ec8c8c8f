/* wal append. One fiber queues lines as they arrive. Another commits whatever is queued and prints
 * the record numbers. A single line is therefore synced at once, and a burst of lines shares one
 * sync. */
#include "command.h"
#include "log.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct appender {
    const command *command;
    wal *log;
    pro_event *input_event; /* a record was added, or the input has ended */
    pro_event *idle_event;  /* every record has been acknowledged */
    uint64_t last_added;
    uint64_t last_printed;
    bool input_ended;
    bool input_failed;
} appender;

/* A writer that sends one line at a time is waiting for its number. With no read in flight, the
 * loop makes that commit on its own thread, which saves waking another. */
static pro_result hand_over(appender *self, const pro_reader *reader) {
    bool is_alone = pro_event_is_set(self->idle_event) && !pro_reader_depth(reader);
    pro_event_reset(self->idle_event);
    pro_event_set(self->input_event);
    return is_alone ? pro_await(pro_event_wait(self->idle_event)) : (pro_result){0};
}

static pro_result add_lines(appender *self, pro_reader *reader, char *line) {
    for (uint64_t count = 1;; count++) {
        pro_result read = pro_await(pro_read_line(reader, line, WAL_RECORD_MAX + 1));
        if (read.error == PRO_EOF)
            return (pro_result){0};
        if (read.error == PRO_ETOOLONG) {
            fprintf(stderr,
                    "wal: line %" PRIu64 " is longer than the limit of %d bytes; "
                    "it and the lines after it were not appended\n",
                    count, WAL_RECORD_MAX);
            return read;
        }
        if (read.error)
            return report(read, "standard input");
        pro_result added = wal_add(self->log, line, (size_t)read.bytes);
        if (added.error) /* the log has failed, and `acknowledge` will find that too */
            return added.error == PRO_ENOMEM ? report(added, "cannot append") : added;
        self->last_added = (uint64_t)added.number;
        pro_result handed = hand_over(self, reader);
        if (handed.error)
            return handed;
    }
}

/* It always succeeds, so that `acknowledge` is not cancelled and still commits the lines before a
 * bad one. */
static pro_result read_input(void *arg) {
    appender *self = arg;
    pro_reader *reader = NULL;
    char *line = malloc(WAL_RECORD_MAX + 1);
    int error = line ? pro_reader_create(self->command->input, &reader) : PRO_ENOMEM;
    pro_result result = error ? report(pro_result_of_error(error), "standard input")
                              : add_lines(self, reader, line);
    pro_reader_destroy(reader);
    free(line);
    self->input_failed = result.error != 0;
    self->input_ended = true;
    pro_event_set(self->input_event);
    return (pro_result){0};
}

static pro_result print_up_to(appender *self, uint64_t last) {
    pro_writer *output = self->command->output;
    pro_result result = {0};
    while (!result.error && self->last_printed < last) {
        char text[24];
        size_t size = (size_t)snprintf(text, sizeof text, "%" PRIu64 "\n", ++self->last_printed);
        if (pro_writer_try_write(output, text, size))
            result = pro_await(pro_writer_write(output, text, size));
    }
    return report(result.error ? result : pro_await(pro_writer_flush(output)), "standard output");
}

static pro_result acknowledge(void *arg) {
    appender *self = arg;
    pro_result result = {0};
    while (!result.error && (self->last_printed < self->last_added || !self->input_ended)) {
        uint64_t last = self->last_added;
        if (self->last_printed == last) {
            pro_event_set(self->idle_event);
            pro_event_reset(self->input_event);
            result = pro_await(pro_event_wait(self->input_event));
        } else {
            result = wal_commit(self->log, last);
            /* The other fiber commits too when the queue is full, so part may have succeeded. */
            uint64_t durable = wal_last_durable(self->log);
            pro_result marked = wal_update_mark(self->log);
            pro_result printed = print_up_to(self, durable);
            result = result.error ? result : marked;
            result = result.error ? report(result, self->command->path) : printed;
        }
    }
    return result;
}

static pro_result run_both(appender *self) {
    int error = pro_event_create(pro_fiber_loop(), &self->input_event);
    if (!error)
        error = pro_event_create(pro_fiber_loop(), &self->idle_event);
    pro_request fibers[] = {pro_fiber_run(read_input, self, NULL),
                            pro_fiber_run(acknowledge, self, NULL)};
    pro_result result = error ? pro_result_of_error(error) : pro_await(pro_all(fibers, NULL, 2));
    pro_event_destroy(self->input_event);
    pro_event_destroy(self->idle_event);
    if (result.error == PRO_ENOMEM) /* no fiber may have run to report that */
        report(result, "cannot append");
    return !result.error && self->input_failed ? pro_result_of_error(PRO_EINVAL) : result;
}

/* Appending a log to itself would go on until the disk is full. */
static bool reads_own_log(const command *cmd) {
    pro_file_info input, log;
    return !pro_await(pro_stat_handle(cmd->input, &input)).error &&
           !pro_await(pro_stat(cmd->path, &log)).error && input.type == PRO_FILE_REGULAR &&
           input.device == log.device && input.inode == log.inode;
}

pro_result append_lines(void *arg) {
    appender self = {.command = arg};
    const char *path = self.command->path;
    if (reads_own_log(self.command)) {
        fprintf(stderr, "wal: %s: standard input is the log itself\n", path);
        return pro_result_of_error(PRO_EINVAL);
    }
    wal_summary summary;
    pro_result result = wal_open(path, &self.log, &summary);
    if (result.error) {
        fprintf(stderr, "wal: %s: %s\n", path, wal_message(result, &summary));
        return result;
    }
    report_end(path, &summary, "dropped");
    self.last_added = self.last_printed = summary.end.records;
    result = run_both(&self);
    wal_close(self.log);
    return result;
}
