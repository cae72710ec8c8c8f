/* proactor-cp: a copier on fibers. copier.h is the map. */
#include "blocks.h"
#include "copier.h"
#include "entry.h"
#include "host.h"
#include "operands.h"
#include "survey.h"
#include "tree.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    LOOP_DESCRIPTORS = 4, /* the backend, its waker and the signal subscription */
    THREADS_MAX = 64
};

#define REDRAW_PERIOD (100 * PRO_MILLISECOND)

typedef struct session {
    copier copier;
    pro_time began;
    unsigned stopped_by;
    pro_op copying;
    pro_op signals;
    pro_op redrawing;
    pro_op surveying;
} session;

static void fail(copier *run, const char *reason) {
    progress_erase(&run->progress);
    fprintf(stderr, "proactor-cp: %s\n", reason);
    run->failed = true;
}

/* The subscription ends here, so a second signal kills a run that is stuck cleaning up. */
static void on_signal(pro_op *op, pro_result result, void *arg) {
    (void)op;
    session *self = arg;
    if (result.error)
        return;
    self->stopped_by = (unsigned)result.number;
    pro_cancel(&self->copying);
}

static void on_tick(pro_op *op, pro_result result, void *arg) {
    (void)op;
    session *self = arg;
    if (result.more)
        progress_draw(&self->copier.progress, pro_now() - self->began);
}

static void on_copied(pro_op *op, pro_result result, void *arg) {
    (void)op;
    session *self = arg;
    if (result.error)
        fail(&self->copier,
             self->stopped_by ? "interrupted; the copy is incomplete" : pro_result_message(result));
    pro_cancel(&self->signals);
    pro_cancel(&self->redrawing);
    pro_cancel(&self->surveying);
}

static void copy(session *self, bool on_terminal) {
    copier *run = &self->copier;
    pro_loop *loop = run->loop;
    self->began = pro_now();
    pro_submit(loop, &self->signals,
               pro_signal(host_heeded_signals(PRO_SIGINT | PRO_SIGTERM | PRO_SIGHUP)), on_signal,
               self);
    pro_submit(loop, &self->copying, pro_fiber_run(copy_operands, run, NULL), on_copied, self);
    if (on_terminal) {
        pro_submit(loop, &self->redrawing, pro_interval(REDRAW_PERIOD), on_tick, self);
        pro_submit(loop, &self->surveying, pro_fiber_run(survey_sources, run, NULL), NULL, NULL);
    }
    int error = pro_loop_run(loop);
    if (error)
        fail(run, pro_strerror(error));
    progress_erase(&run->progress);
}

/* Lowers --depth to what the descriptor limit allows. */
static void fit_depth(cp_options *options) {
    unsigned fixed = LOOP_DESCRIPTORS + TREE_DESCRIPTORS + SURVEY_DESCRIPTORS;
    unsigned each = entry_descriptors(options);
    unsigned available = host_reserve_descriptors(fixed + each * options->depth);
    options->depth = available >= fixed + each ? (available - fixed) / each : 1;
}

int main(int argc, char **argv) {
    if (!host_prepare())
        return EXIT_FAILURE;
    session self = {.copier.options = options_parse(argc, argv)};
    copier *run = &self.copier;
    fit_depth(&run->options);

    unsigned depth = run->options.depth;
    run->backlog.width = depth < BACKLOG_FOLDERS_MAX ? depth : BACKLOG_FOLDERS_MAX;
    pro_loop_options tuning = {.ring_entries = 256,
                               .file_threads = 2 + (depth < THREADS_MAX ? depth : THREADS_MAX)};
    pro_reason why;
    if (pro_loop_create(&run->loop, &tuning, &why)) {
        fail(run, why.text);
        return EXIT_FAILURE;
    }
    if (pro_event_create(run->loop, &run->moved_on) ||
        (run->options.direct && !(run->blocks = blocks_create(run->loop, depth))))
        fail(run, pro_strerror(PRO_ENOMEM));
    else
        copy(&self, host_has_terminal());

    blocks_destroy(run->blocks);
    pro_event_destroy(run->moved_on);
    pro_loop_destroy(run->loop);
    free(run->sources);
    if (self.stopped_by)
        host_die_by(self.stopped_by);
    return run->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
