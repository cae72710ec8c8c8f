/* proactor-serve: an HTTP/1.1 file server written with completion handlers.
 *
 * A group of loops serves the clients. The main thread's loop handles signals and writes the log.
 */
#include "connection.h"
#include "https.h"
#include "log.h"
#include "socket_file.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_RETRY_DELAY (8 * PRO_MILLISECOND)
#define LAST_RETRY_DELAY (512 * PRO_MILLISECOND)

enum {
    REJECTION_LIMIT = 1024,
    INPUT_BUFFER_SIZE = 4096, /* only requests are received */
    INPUT_BUFFERS = 65536,    /* the pool grows only as clients that pipeline need it */
    INPUT_BUFFERS_EACH = 4
};

typedef struct controller {
    pro_op signals;
    shared_state *shared;
    pro_group *group;
    int signals_seen;
} controller;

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

static void on_signal(pro_op *op, pro_result result, void *arg) {
    (void)op;
    controller *self = arg;
    if (!result.more) {
        if (result.error != PRO_ECANCELED && result.error != PRO_ECLOSED)
            warnx("cannot stop gracefully on a signal: %s", pro_result_message(result));
    } else if (result.number & (PRO_SIGHUP | PRO_SIGUSR1)) {
        log_reopen(self->shared->log);
    } else if (self->group && self->signals_seen++ == 0) {
        warnx("stopping once the replies under way are sent; a second signal cuts them off");
        pro_group_drain(self->group, PRO_FOREVER);
    } else if (self->group) {
        pro_group_stop(self->group);
    }
}

static void print_address(const shared_state *shared, const pro_address *address, pro_loop *loop) {
    pro_loop_info info = pro_loop_describe(loop);
    if (info.fallback_cause)
        warnx("fell back to %s: %s (proactor-info says what to change)", info.backend,
              info.fallback_cause);
    char name[PRO_ADDRESS_TEXT_SIZE];
    pro_address_format(address, name);
    if (pro_address_family(address) == PRO_FAMILY_UNIX)
        printf("serving %s at %s (%s)\n", shared->options.folder, name, info.backend);
    else
        printf("serving %s at %s://%s/ (%s)\n", shared->options.folder,
               shared->tls ? "https" : "http", name, info.backend);
    fflush(stdout);
}

static void remove_socket_file(pro_loop *loop, const pro_address *address) {
    pro_handle *lock;
    if (socket_file_lock(loop, address, &lock))
        socket_file_remove_stale(loop, address); /* the next server may have the name by now */
    pro_handle_release(lock);
}

/* The kernel closes the listener of a killed server's io_uring some time after the process has
 * gone, so an address that is in use is tried again for a while. */
static int listen_on(shared_state *shared, pro_loop *loop, pro_group *group, pro_address *bound) {
    const pro_address *wanted = &shared->options.address;
    pro_group_listen_options options = {.socket = {.no_delay = true}};
    for (pro_time delay = FIRST_RETRY_DELAY;; delay *= 2) {
        pro_handle *lock;
        bool may_remove = socket_file_lock(loop, wanted, &lock);
        int error = pro_group_listen(group, wanted, on_connection, shared, &options, bound);
        if (error == PRO_EADDRINUSE && may_remove && socket_file_remove_stale(loop, wanted))
            error = pro_group_listen(group, wanted, on_connection, shared, &options, bound);
        pro_handle_release(lock);
        if (error != PRO_EADDRINUSE || !may_remove || delay > LAST_RETRY_DELAY)
            return error;
        pro_block_on(loop, pro_sleep(delay));
    }
}

static bool listen_and_wait(shared_state *shared, pro_loop *loop, pro_group *group) {
    const pro_address *wanted = &shared->options.address;
    pro_address bound;
    int error = listen_on(shared, loop, group, &bound);
    if (error) {
        char name[PRO_ADDRESS_TEXT_SIZE];
        warnx("cannot listen on %s: %s (--listen chooses another address)",
              pro_address_format(wanted, name), pro_strerror(error));
        return false;
    }
    print_address(shared, &bound, loop);
    error = pro_block_on(loop, pro_group_wait(group)).error;
    if (error)
        warnx("cannot go on serving: %s", pro_strerror(error));
    remove_socket_file(loop, &bound);
    return !error;
}

/* Returns whether it ended gracefully. Failures are reported. */
static bool serve(shared_state *shared, pro_loop *loop, controller *control) {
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
    unsigned signals = PRO_SIGINT | PRO_SIGTERM;
    if (pro_capabilities() & PRO_HAS_ALL_SIGNALS) /* on Windows, SIGHUP ends the process */
        signals |= PRO_SIGHUP | PRO_SIGUSR1;
    pro_submit(loop, &control->signals, pro_signal_each(signals), on_signal, control);
    return listen_and_wait(shared, loop, control->group) && control->signals_seen == 1;
}

int main(int argc, char **argv) {
    shared_state shared = {.options = options_parse(argc, argv, raise_descriptor_limit())};
    const serve_options *options = &shared.options;
    if (options->certificate_file)
        shared.tls = https_load(options->certificate_file, options->key_file);
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        errx(1, "%s", why.text);
    if (options->logs)
        shared.log = log_open(loop, options->log_file);
    shared.servers = calloc(options->threads, sizeof *shared.servers);
    if (!shared.servers)
        errx(1, "out of memory");

    controller control = {.shared = &shared};
    bool graceful = serve(&shared, loop, &control);
    pro_group_destroy(control.group);
    control.group = NULL;
    log_close(shared.log);
    shared.log = NULL;
    pro_loop_destroy(loop);
    https_release(shared.tls);
    free(shared.servers);
    return graceful ? 0 : 1;
}
