/* proactor-cp: a file copier written with fibers. copier.h lists its parts. */
#include "blocks.h"
#include "copier.h"
#include "entry.h"
#include "link_groups.h"
#include "operands.h"
#include "small_files.h"
#include "system.h"
#include "totals.h"
#include "tree.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

/* Lowers the size of a batch, and then --depth, to what the descriptor limit allows. */
static void fit_descriptors(copier *cp) {
    cp_options *options = &cp->options;
    unsigned fixed = LOOP_DESCRIPTORS + TREE_DESCRIPTORS + TOTALS_DESCRIPTORS;
    unsigned each = entry_descriptors(options);
    /* Syncs are cheapest when they overlap, which those of one batch cannot. */
    unsigned for_batch = options->sync ? 0 : PRO_COPY_FILES_DESCRIPTORS - 1;
    unsigned available = system_reserve_descriptors(fixed + (each + for_batch) * options->depth);
    available = available >= fixed + each ? available - fixed : each;
    if (options->depth > available / each)
        options->depth = available / each;
    unsigned spare = available / options->depth - each;
    cp->batch_max = !for_batch || !spare ? 1 : spare < for_batch ? spare : SMALL_FILES_MAX;
}

static int create_parts(copier *cp) {
    const cp_options *options = &cp->options;
    if (pro_event_create(cp->loop, &cp->worker_event) ||
        pro_event_create(cp->loop, &cp->group_unlocked))
        return PRO_ENOMEM;
    if ((options->direct || copies_through_memory(options)) &&
        !(cp->blocks = blocks_create(cp->loop, options->depth)))
        return PRO_ENOMEM;
    return options->existing == EXISTING_ASK ? pro_adopt(cp->loop, STDIN_FILENO, 0, &cp->answers)
                                             : 0;
}

static void destroy_parts(copier *cp) {
    pro_handle_release(cp->answers);
    blocks_destroy(cp->blocks);
    pro_event_destroy(cp->group_unlocked);
    pro_event_destroy(cp->worker_event);
    link_groups_free(cp);
    free(cp->source_ids);
}

int main(int argc, char **argv) {
    if (!system_prepare())
        return EXIT_FAILURE;
    session self = {.copier.options = options_parse(argc, argv)};
    copier *cp = &self.copier;
    bool asks = cp->options.existing == EXISTING_ASK;
    if ((asks && !system_guard_stream(STDIN_FILENO)) ||
        (cp->options.verbose && !system_guard_stream(STDOUT_FILENO)))
        return EXIT_FAILURE;
    fit_descriptors(cp);

    unsigned depth = cp->options.depth;
    cp->queue.folder_limit = depth < QUEUE_FOLDERS_MAX ? depth : QUEUE_FOLDERS_MAX;
    pro_loop_options loop_options = {
        .ring_entries = 256, .file_threads = 2 + (depth < THREADS_MAX ? depth : THREADS_MAX)};
    pro_reason why;
    if (pro_loop_create(&cp->loop, &loop_options, &why)) {
        fail(cp, why.text);
        return EXIT_FAILURE;
    }
    int error = create_parts(cp);
    if (error)
        fail(cp, pro_strerror(error));
    else
        copy(&self, system_has_terminal() && !asks);

    destroy_parts(cp);
    pro_loop_destroy(cp->loop);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(cp, "cannot write to standard output");
    if (self.stop_signal)
        system_exit_by_signal(self.stop_signal);
    return cp->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
