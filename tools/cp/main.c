/* proactor-cp: a file copier written with fibers. copier.h lists its parts. */
#include "blocks.h"
#include "copier.h"
#include "entry.h"
#include "operands.h"
#include "system.h"
#include "totals.h"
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
    unsigned stop_signal;
    pro_op copying;
    pro_op signals;
    pro_op redrawing;
    pro_op counting;
} session;

static void fail(copier *cp, const char *reason) {
    progress_erase(&cp->progress);
    fprintf(stderr, "proactor-cp: %s\n", reason);
    cp->failed = true;
}

/* The subscription ends here, so a second signal kills a run that is stuck cleaning up. */
static void on_signal(pro_op *op, pro_result result, void *arg) {
    (void)op;
    session *self = arg;
    if (result.error)
        return;
    self->stop_signal = (unsigned)result.number;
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
        fail(&self->copier, self->stop_signal ? "interrupted; the copy is incomplete"
                                              : pro_result_message(result));
    pro_cancel(&self->signals);
    pro_cancel(&self->redrawing);
    pro_cancel(&self->counting);
}

static void copy(session *self, bool on_terminal) {
    copier *cp = &self->copier;
    pro_loop *loop = cp->loop;
    self->began = pro_now();
    pro_submit(loop, &self->signals,
               pro_signal(system_unignored_signals(PRO_SIGINT | PRO_SIGTERM | PRO_SIGHUP)),
               on_signal, self);
    pro_submit(loop, &self->copying, pro_fiber_run(copy_operands, cp, NULL), on_copied, self);
    if (on_terminal) {
        pro_submit(loop, &self->redrawing, pro_interval(REDRAW_PERIOD), on_tick, self);
        pro_submit(loop, &self->counting, pro_fiber_run(totals_count, cp, NULL), NULL, NULL);
    }
    int error = pro_loop_run(loop);
    if (error)
        fail(cp, pro_strerror(error));
    progress_erase(&cp->progress);
}

/* Lowers --depth to what the descriptor limit allows. */
static void fit_depth(cp_options *options) {
    unsigned fixed = LOOP_DESCRIPTORS + TREE_DESCRIPTORS + TOTALS_DESCRIPTORS;
    unsigned each = entry_descriptors(options);
    unsigned available = system_reserve_descriptors(fixed + each * options->depth);
    options->depth = available >= fixed + each ? (available - fixed) / each : 1;
}

int main(int argc, char **argv) {
    if (!system_prepare())
        return EXIT_FAILURE;
    session self = {.copier.options = options_parse(argc, argv)};
    copier *cp = &self.copier;
    fit_depth(&cp->options);

    unsigned depth = cp->options.depth;
    cp->queue.folder_limit = depth < QUEUE_FOLDERS_MAX ? depth : QUEUE_FOLDERS_MAX;
    pro_loop_options loop_options = {
        .ring_entries = 256, .file_threads = 2 + (depth < THREADS_MAX ? depth : THREADS_MAX)};
    pro_reason why;
    if (pro_loop_create(&cp->loop, &loop_options, &why)) {
        fail(cp, why.text);
        return EXIT_FAILURE;
    }
    if (pro_event_create(cp->loop, &cp->worker_event) ||
        (cp->options.direct && !(cp->blocks = blocks_create(cp->loop, depth))))
        fail(cp, pro_strerror(PRO_ENOMEM));
    else
        copy(&self, system_has_terminal());

    blocks_destroy(cp->blocks);
    pro_event_destroy(cp->worker_event);
    pro_loop_destroy(cp->loop);
    free(cp->source_ids);
    if (self.stop_signal)
        system_exit_by_signal(self.stop_signal);
    return cp->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
