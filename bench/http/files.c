#include "files.h"

#include <stdio.h>
#include <stdlib.h>

/* The warm-up has to outlast the handshakes. */
enum {
    SECURE_CONNECTIONS_MAX = 32
};

typedef struct match {
    rig rig;
    http_load load;
    char url[64];
    remote_load client; /* in lockstep */
    steady_wrk wrk;
} match;

const contestant file_servers[] = {
    {"serve-uring", &(const file_server){.backend = "uring"}},
    {"serve-epoll", &(const file_server){.backend = "epoll"}},
    {"nginx-copy", &(const file_server){.directives = "sendfile off;"}},
    {"nginx-sendfile", &(const file_server){.directives = "sendfile on; tcp_nopush off;"}},
    {"nginx-nopush", &(const file_server){.directives = "sendfile on; tcp_nopush on;"}},
    {0},
};

const contestant plaintext_servers[] = {
    {"api-uring", &(const file_server){.backend = "uring"}},
    {"api-epoll", &(const file_server){.backend = "epoll"}},
    {"nginx-return",
     &(const file_server){.directives = "location = /plaintext { return 200 '" PLAINTEXT "'; }"}},
    {"epoll-floor", &(const file_server){.peer = "bench/http_floor"}},
    {0},
};

const metric file_metrics[] = {
    [FILES_EFFICIENCY] = {"requests/CPU s", .paired = true},
    [FILES_CPU] = {"CPU us/req", .decimals = 2},
    [FILES_RATE] = {"requests/s", .paired = true},
    [FILES_BUSY] = BUSY_METRIC,
    {0},
};

static const char *scheme_of(const match *state) {
    return state->load.secure ? "https" : "http";
}

void files_describe(const settings *options) {
    printf("wrk with %d keep-alive connections, and at most %d over TLS; the targets are for 256\n",
           options->connections, SECURE_CONNECTIONS_MAX);
}

static outcome write_payload(match *state) {
    if (!state->load.file_size)
        return rig_write(&state->rig, "file.bin", PLAINTEXT, load_body_size(&state->load));
    unsigned char *payload = malloc(state->load.file_size);
    if (!payload)
        return explain(state->rig.owner, OUTCOME_FAILED, "out of memory");
    for (size_t i = 0; i < state->load.file_size; i++)
        payload[i] = file_byte_at(i);
    outcome result = rig_write(&state->rig, "file.bin", payload, state->load.file_size);
    free(payload);
    return result;
}

static outcome make_certificate(match *state) {
    return rig_run(&state->rig,
                   (const char *[]){"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost",
                                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem",
                                    "-out", "cert.pem", NULL});
}

static outcome start_nginx(match *state, const char *directives) {
    char config[1024];
    snprintf(config, sizeof config,
             "http {\n"
             "  access_log off;\n"
             "  open_file_cache max=1000; open_file_cache_valid 1s;\n"
             "  keepalive_requests 1000000000;\n"
             "  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;\n"
             "  uwsgi_temp_path .; scgi_temp_path .;\n"
             "  server { listen @LISTEN@%s%s; root .; %s }\n"
             "}\n",
             state->load.streams ? " http2" : "",
             state->load.secure ? " ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;"
                                  " ssl_protocols TLSv1.3"
                                : "",
             directives);
    return rig_start_nginx(&state->rig, config);
}

static outcome start_server(match *state, const file_server *kind) {
    const char *backend = kind->backend;
    if (kind->peer)
        return rig_start_program(&state->rig, "epoll", (const char *[]){kind->peer, NULL});
    if (!backend)
        return start_nginx(state, kind->directives);
    if (!state->load.file_size)
        return rig_start_program(&state->rig, backend, (const char *[]){"http-api", "0", NULL});
    const char *certificate = state->load.secure ? "--cert=cert.pem" : NULL;
    const char *argv[] = {"proactor-serve", "--listen=127.0.0.1:0", "--threads=1", ".",
                          certificate,      "--key=key.pem",        NULL};
    return rig_start_program(&state->rig, backend, argv);
}

static outcome check_payload(match *state) {
    outcome result = rig_run(
        &state->rig,
        (const char *[]){"curl", "-q", "-sSf", "--noproxy", "*", "-m60", "-ocopy",
                         state->load.streams ? "--http2-prior-knowledge" : "--http1.1", state->url,
                         state->load.secure ? "--cacert" : NULL, "cert.pem", NULL});
    return result == OUTCOME_OK
               ? rig_run(&state->rig, (const char *[]){"cmp", "file.bin", "copy", NULL})
               : result;
}

outcome files_start(entrant *self, http_load load) {
    const file_server *kind = self->contestant->config;
    if (kind->peer && load.streams)
        return explain(self, OUTCOME_SKIPPED, "it speaks no HTTP/2");
    match *state = self->state = calloc(1, sizeof(match));
    if (!state)
        return explain(self, OUTCOME_FAILED, "out of memory");
    state->load = load;
    outcome result = rig_open(&state->rig, self);
    if (result == OUTCOME_OK)
        result = write_payload(state);
    if (result == OUTCOME_OK && load.secure)
        result = make_certificate(state);
    if (result == OUTCOME_OK)
        result = start_server(state, kind);
    if (result != OUTCOME_OK)
        return result;
    snprintf(state->url, sizeof state->url, "%s://127.0.0.1:%d%s", scheme_of(state),
             state->rig.server.port, load_path(&load));
    if (!self->workload->lockstep)
        return check_payload(state);
    const batch_kind *batch = load_batch(&load);
    return batch
               ? lockstep_start(&state->client, self, batch, &state->rig.server)
               : explain(self, OUTCOME_SKIPPED, "the client was built without OpenSSL or nghttp2");
}

const server *files_server(const entrant *self) {
    return &((const match *)self->state)->rig.server;
}

static outcome check_bytes(entrant *self, outcome result, const wrk_totals *totals) {
    const match *state = self->state;
    double least = totals->requests * (double)load_body_size(&state->load);
    return result == OUTCOME_OK && totals->bytes < least
               ? explain(self, OUTCOME_FAILED, "the replies are shorter than the file")
               : result;
}

outcome files_load(entrant *self, int connections, int64_t duration_ns, wrk_totals *totals) {
    match *state = self->state;
    int streams = state->load.streams;
    *totals = (wrk_totals){0};
    outcome result =
        streams ? rig_run_h2load(&state->rig, state->url, connections, streams, duration_ns, totals)
                : rig_run_wrk(&state->rig, state->url, connections, duration_ns, totals);
    return check_bytes(self, result, totals);
}

outcome files_start_wrk(entrant *self, http_load load) {
    outcome result = files_start(self, load);
    if (result != OUTCOME_OK)
        return result;
    match *state = self->state;
    int connections = self->settings->connections;
    if (load.secure && connections > SECURE_CONNECTIONS_MAX)
        connections = SECURE_CONNECTIONS_MAX;
    return steady_wrk_start(&state->rig, &state->wrk, state->url, connections);
}

outcome files_finish_wrk(entrant *self, double *figures) { /* NOLINT(*-non-const-parameter) */
    (void)figures;
    match *state = self->state;
    wrk_totals totals = {0};
    return check_bytes(self, steady_wrk_finish(&state->rig, &state->wrk, &totals), &totals);
}

outcome files_round(entrant *self, double *figures) {
    match *state = self->state;
    const settings *plan = self->settings;
    if (self->workload->lockstep)
        return lockstep_round(&state->client, self, figures);
    wrk_totals totals;
    outcome result = state->wrk.pid
                         ? steady_wrk_turn(&state->rig, &state->wrk, plan->round_ns, &totals)
                         : files_load(self, plan->connections, plan->round_ns, &totals);
    if (result != OUTCOME_OK)
        return result;
    figures[FILES_EFFICIENCY] = totals.requests / totals.cpu_ns * 1e9;
    figures[FILES_CPU] = totals.cpu_ns / totals.requests / 1e3;
    figures[FILES_RATE] = totals.requests / totals.elapsed_ns * 1e9;
    figures[FILES_BUSY] = totals.cpu_ns / totals.elapsed_ns * 100;
    return OUTCOME_OK;
}

void files_stop(entrant *self) {
    match *state = self->state;
    if (state) {
        remote_load_stop(&state->client);
        steady_wrk_stop(&state->wrk);
        rig_close(&state->rig);
    }
    free(state);
}
