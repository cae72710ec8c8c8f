/* Fetches many URLs at once with libcurl, on libproactor's loop, and prints the CRC-32 and size of
 * each body. With --trace it also saves a timeline for Perfetto.
 */
#include "../sample.h"

#include <proactor/curl.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    TRANSFERS_MAX = 32,
    STALLED_SECONDS = 30
};

typedef struct download {
    pro_op op;
    const char *url;
    CURL *transfer;
    uLong checksum;
    bool succeeded;
    char error[CURL_ERROR_SIZE];
} download;

static size_t on_data(char *data, size_t one, size_t size, void *arg) {
    (void)one;
    download *self = arg;
    self->checksum = crc32_z(self->checksum, (const Bytef *)data, size);
    return size;
}

static void on_done(pro_op *op, pro_result result, void *arg) {
    (void)op;
    download *self = arg;
    self->succeeded = !result.error;
    if (self->succeeded)
        printf("%08lx %" PRIu64 " %s\n", self->checksum, result.bytes, self->url);
    else
        fprintf(stderr, "%s: %s\n", self->url,
                self->error[0] ? self->error : pro_result_message(result));
}

static pro_request transfer_for(download *self, pro_curl *client) {
    CURL *transfer = self->transfer = curl_easy_init();
    if (!transfer)
        return pro_fail(PRO_ENOMEM);
    bool refused = curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, self->error) ||
                   curl_easy_setopt(transfer, CURLOPT_URL, self->url) ||
                   curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https") ||
                   curl_easy_setopt(transfer, CURLOPT_FAILONERROR, 1L) ||
                   curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L) ||
                   curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS) ||
                   curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, on_data) ||
                   curl_easy_setopt(transfer, CURLOPT_WRITEDATA, self);
    return refused ? pro_fail(PRO_EINVAL) : pro_curl_perform(client, transfer);
}

static bool fetch_all(pro_loop *loop, char **urls, int count) {
    pro_curl *client = NULL;
    pro_curl_options options = {.transfer_limit = TRANSFERS_MAX};
    download *downloads = calloc((size_t)count, sizeof *downloads);
    int error = downloads ? pro_curl_create(loop, &options, &client) : PRO_ENOMEM;
    for (int i = 0; !error && i < count; i++) {
        download *each = &downloads[i];
        each->url = urls[i];
        error = pro_submit(loop, &each->op, transfer_for(each, client), on_done, each);
    }
    pro_curl_release(client); /* its transfers go on */
    if (!error)
        error = pro_loop_run(loop);
    if (error) {
        fprintf(stderr, "cannot fetch: %s\n", pro_strerror(error));
        exit(1); /* transfers may still be using their memory */
    }
    bool succeeded = true;
    for (int i = 0; i < count; i++) {
        succeeded &= downloads[i].succeeded;
        curl_easy_cleanup(downloads[i].transfer);
    }
    free(downloads);
    return succeeded;
}

static bool fetch_traced(pro_loop *loop, char **urls, int count, const char *path) {
    int error = pro_trace_start(loop, NULL);
    bool succeeded = !error && fetch_all(loop, urls, count);
    pro_trace *trace = pro_trace_stop(loop);
    if (!error)
        error = pro_trace_save(&trace, 1, path);
    if (error)
        fprintf(stderr, "cannot trace to %s: %s\n", path, pro_strerror(error));
    pro_trace_destroy(trace);
    return succeeded && !error;
}

int main(int argc, char **argv) {
    bool traced = argc > 1 && strcmp(argv[1], "--trace") == 0;
    int first = traced ? 3 : 1;
    if (argc <= first || argv[first][0] == '-') {
        fputs("usage: curl-fetch [--trace FILE] URL...\n", stderr);
        return 2;
    }
    if (!reserve_standard_streams())
        return 1;
    pro_loop *loop;
    pro_reason why = {"cannot start libcurl"};
    if (curl_global_init(CURL_GLOBAL_DEFAULT) || pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    bool succeeded = traced ? fetch_traced(loop, argv + first, argc - first, argv[2])
                            : fetch_all(loop, argv + first, argc - first);
    pro_loop_destroy(loop);
    curl_global_cleanup();
    if (fflush(stdout) != 0) {
        perror("cannot write the results");
        return 1;
    }
    return !succeeded;
}
