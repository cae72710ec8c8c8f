/* proactor-serve: a file server on libproactor-http.
 *
 * A group of loops serves the clients. The main thread's loop handles signals and writes the log.
 */
#include "listen.h"
#include "signals.h"
#include "status.h"

#include <proactor/http_files.h>

#include <err.h>

enum {
    REFUSAL_LIMIT = 1024,
    OPEN_FILE_LIMIT = 256,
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

/* Each loop may use a quarter of its spare descriptors for one purpose, up to `most`. */
static size_t share_of_descriptors(const serve_options *options, size_t most) {
    size_t share = options->spare_descriptors / options->threads / 4 + 1;
    return share < most ? share : most;
}

/* These two return NULL after saying why. */
static pro_http_files *open_folder(pro_loop *loop, const serve_options *options) {
    pro_http_files_options wanted = {.list_folders = options->lists_folders,
                                     .open_file_limit =
                                         share_of_descriptors(options, OPEN_FILE_LIMIT)};
    pro_reason why;
    pro_result opened = pro_block_on(loop, pro_http_files_open(options->folder, &wanted, &why));
    if (opened.error && *why.text)
        warnx("%s", why.text);
    else if (opened.error)
        warnx("cannot serve '%s': %s", options->folder, pro_result_message(opened));
    return opened.error ? NULL : opened.pointer;
}

static pro_http_server *create_server(const signals *control, pro_http_files *files) {
    const serve_options *options = control->options;
    pro_http_options wanted = {.tls = control->tls,
                               .name = "proactor-serve",
                               .connection_limit = options->connection_limit,
                               .refusal_limit = share_of_descriptors(options, REFUSAL_LIMIT),
                               .head_limit = HEAD_LIMIT,
                               .target_limit = TARGET_LIMIT,
                               .head_timeout = options->header_timeout,
                               .idle_timeout = options->timeout,
                               .on_error = status_reply,
                               .on_end = control->log ? log_exchange : NULL,
                               .arg = control->log};
    pro_http_server *server;
    pro_reason why;
    if (!pro_http_server_create(&server, &wanted, &why)) {
        pro_http_route(server, "/{path...}", pro_http_files_handler, files);
        if (!pro_http_server_check(server, &why))
            return server;
    }
    warnx("%s", why.text);
    pro_http_server_release(server);
    return NULL;
}

static void on_thread_end(size_t index, int error, void *arg) {
    (void)arg;
    if (error)
        warnx("thread %zu has stopped: %s", index + 1, pro_strerror(error));
}

static bool listen_and_wait(const signals *control, pro_http_server *server) {
    listen_setup listening = {.options = control->options,
                              .loop = control->loop,
                              .group = control->group,
                              .server = server};
    if (!listen_start(&listening))
        return false;
    int error = pro_block_on(control->loop, pro_group_wait(control->group)).error;
    if (error)
        warnx("cannot go on serving: %s", pro_strerror(error));
    listen_clean_up(&listening);
    return !error;
}

/* Returns whether it ended gracefully. Failures are reported. */
static bool serve(signals *control, pro_http_server *server) {
    pro_loop_options loop_options = {.buffer_size = INPUT_BUFFER_SIZE,
                                     .buffer_pool_bytes = (size_t)INPUT_BUFFERS * INPUT_BUFFER_SIZE,
                                     .buffers_per_handle = INPUT_BUFFERS_EACH};
    pro_group_options group_options = {
        .size = control->options->threads, .loop = &loop_options, .on_end = on_thread_end};
    pro_reason why;
    if (pro_group_create(&control->group, &group_options, &why)) {
        warnx("%s", why.text);
        return false;
    }
    signals_catch_stops(control);
    bool graceful = listen_and_wait(control, server) && control->stops_seen == 1;
    pro_group_destroy(control->group);
    control->group = NULL;
    return graceful;
}

int main(int argc, char **argv) {
    const serve_options options = options_parse(argc, argv, raise_descriptor_limit());
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why))
        errx(1, "%s", why.text);
    signals control = {.loop = loop, .options = &options};
    signals_catch_reloads(&control);
    if (options.certificate_file)
        control.tls = https_load(&options);
    if (options.logs)
        control.log = log_open(loop, options.log_file);
    pro_http_files *files = open_folder(loop, &options);
    pro_http_server *server = files ? create_server(&control, files) : NULL;

    bool graceful = server && serve(&control, server);
    pro_http_server_release(server);
    pro_http_files_release(files);
    access_log *log = control.log;
    control.log = NULL; /* so that no signal reopens it while it closes */
    log_close(log);
    pro_loop_destroy(loop);
    https_release(control.tls);
    return graceful ? 0 : 1;
}
