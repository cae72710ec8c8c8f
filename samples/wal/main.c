/* wal: a write-ahead log on the command line. log.c has the group commit. */
#include "../sample.h"
#include "command.h"
#include "format.h"

#include <signal.h>
#include <string.h>

#define USAGE "usage: wal append FILE\n       wal dump FILE\n"

enum {
    OUTPUT_CAPACITY = 64 * 1024
};

static int print_help(void) {
    printf(USAGE
           "\n"
           "  append  adds each line of standard input to the log as a record, and prints the\n"
           "          record's number once it is durable; a line may have %d bytes\n"
           "  dump    prints the records, one to a line\n",
           WAL_RECORD_MAX);
    return 0;
}

typedef struct command_start {
    pro_fiber_fn *body;
    command cmd;
    bool started;
} command_start;

static pro_result begin(void *arg) {
    command_start *self = arg;
    self->started = true;
    return self->body(&self->cmd);
}

static bool run_command(pro_loop *loop, pro_fiber_fn *body, const char *path) {
    command_start self = {.body = body, .cmd.path = path};
    pro_handle *output = NULL;
    int error = pro_adopt(loop, 0, 0, &self.cmd.input);
    if (!error)
        error = pro_adopt(loop, 1, 0, &output);
    if (!error)
        error = pro_writer_create(output, OUTPUT_CAPACITY, &self.cmd.output);
    pro_result result = error ? report(pro_result_of_error(error), "standard streams")
                              : pro_block_on(loop, pro_fiber_run(begin, &self, NULL));
    if (!error && !self.started) /* a command reports its own errors */
        report(result, "cannot start");
    pro_writer_destroy(self.cmd.output);
    pro_handle_release(output);
    pro_handle_release(self.cmd.input);
    return !result.error;
}

int main(int argc, char **argv) {
    const char *last = argv[argc - 1];
    if (strcmp(last, "--help") == 0 || strcmp(last, "-h") == 0)
        return print_help();
    bool appends = argc == 3 && strcmp(argv[1], "append") == 0;
    if (!appends && (argc != 3 || strcmp(argv[1], "dump") != 0)) {
        fputs(USAGE, stderr);
        return 2;
    }
    if (!reserve_standard_streams())
        return 1;
#ifdef SIGXFSZ
    signal(SIGXFSZ, SIG_IGN); /* a file size limit then gives an error that can be reported */
#endif

    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "wal: %s\n", why.text);
        return 1;
    }
    bool succeeded = run_command(loop, appends ? append_lines : dump_records, argv[2]);
    pro_loop_destroy(loop);
    return succeeded ? 0 : 1;
}
