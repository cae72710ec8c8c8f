/* proactor-serve: an HTTP/1.1 file server written with completion handlers.
 *
 * A group of loops serves the clients. The main thread's loop handles signals and writes the log.
 */
#include "connection.h"
#include "listen.h"
#include "signals.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    REJECTION_LIMIT = 1024,
    INPUT_BUFFER_SIZE = 4096, /* only requests are received */
    INPUT_BUFFERS = 65536,    /* the pool grows only as clients that pipeline need it */
    INPUT_BUFFERS_EACH = 4
};

#ifdef _WIN32
static size_t raise_descriptor_limit(void) {
    return (size_t)1 << 24; /* the handles that a process can have */
}
#else
#include <sys/resource.h>

/* A client takes a descriptor, and the soft limit is often only 1,024. Returns the new limit. */
static size_t raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        err(1, "cannot learn the descriptor limit");
    if (setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max}) == 0)
        limit.rlim_cur = limit.rlim_max;
    return (size_t)limit.rlim_cur;
}
#endif

static int on_start(pro_loop *loop, size_t index, void *arg, pro_reason *why) {
    (void)why;
    shared_state *shared = arg;
    const serve_options *options = &shared->options;
    size_t share = options->spare_descriptors / options->threads / 4 + 1;
    server *self = &shared->servers[index];
    self->shared = shared;
    self->loop = loop;
    self->rejections_left = share < REJECTION_LIMIT ? share : REJECTION_LIMIT;
    self->site.folder = options->folder;
    self->site.lists_folders = options->lists_folders;
    self->site.cache.loop = loop;
    self->site.cache.file_limit = share < CACHE_FILE_LIMIT ? share : CACHE_FILE_LIMIT;
    return 0;
}

static void on_connection(pro_handle *socket, size_t index, void *arg) {
    connection_start(&((shared_state *)arg)->servers[index], socket);
}

static void on_drain(pro_loop *loop, size_t index, void *arg) {
    (void)loop;
    connection_stop_all(&((shared_state *)arg)->servers[index]);
}

static void on_end(size_t index, int error, void *arg) {
    (void)arg;
    if (error)
        warnx("thread %zu has stopped: %s", index + 1, pro_strerror(error));
}

static bool listen_and_wait(shared_state *shared, pro_loop *loop, pro_group *group) {
    listen_setup listening = {.options = &shared->options,
                              .loop = loop,
                              .group = group,
                              .on_connection = on_connection,
                              .arg = shared};
    if (!listen_start(&listening))
        return false;
    int error = pro_block_on(loop, pro_group_wait(group)).error;
    if (error)
        warnx("cannot go on serving: %s", pro_strerror(error));
    listen_clean_up(&listening);
    return !error;
}

/* Returns whether it ended gracefully. Failures are reported. */
static bool serve(shared_state *shared, pro_loop *loop, signals *control) {
    const char *folder = shared->options.folder;
    pro_result root = pro_block_on(loop, pro_open(folder, PRO_OPEN_DIRECTORY, 0));
    pro_result_release(&root);
    if (root.error) {
        warnx("cannot serve '%s': %s", folder, pro_result_message(root));
        return false;
    }
    pro_loop_options loop_options = {.buffer_size = INPUT_BUFFER_SIZE,
                                     .buffer_pool_bytes = (size_t)INPUT_BUFFERS * INPUT_BUFFER_SIZE,
                                     .buffers_per_handle = INPUT_BUFFERS_EACH};
    pro_group_options group_options = {.size = shared->options.threads,
                                       .loop = &loop_options,
                                       .on_start = on_start,
                                       .on_drain = on_drain,
                                       .on_end = on_end,
                                       .arg = shared};
    pro_reason why;
    if (pro_group_create(&control->group, &group_options, &why)) {
        warnx("%s", why.text);
        return false;
    }
    signals_catch_stops(control);
    return listen_and_wait(shared, loop, control->group) && control->stops_seen == 1;
}

int main(int argc, char **argv) {
    shared_state shared = {.options = options_parse(argc, argv, raise_descriptor_limit())};
    const serve_options *options = &shared.options;
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        errx(1, "%s", why.text);
    signals control = {.loop = loop, .options = options};
    signals_catch_reloads(&control);
    if (options->certificate_file)
        control.tls = shared.tls = https_load(options);
    if (options->logs)
        control.log = shared.log = log_open(loop, options->log_file);
    shared.servers = calloc(options->threads, sizeof *shared.servers);
    if (!shared.servers)
        errx(1, "out of memory");

    bool graceful = serve(&shared, loop, &control);
    pro_group_destroy(control.group);
    control.group = NULL;
    control.log = NULL;
    log_close(shared.log);
    pro_loop_destroy(loop);
    https_release(shared.tls);
    free(shared.servers);
    return graceful ? 0 : 1;
}
