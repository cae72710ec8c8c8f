/* Fetches many URLs at once with libcurl, on libproactor's loop, and prints the CRC-32 and size of
 * each body. With --trace it also saves a timeline for Perfetto.
 */
#include "../sample.h"
#include "driver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum {
    CONNECTIONS_MAX = 32,
    STALLED_SECONDS = 30
};

typedef struct download {
    const char *url;
    CURL *transfer; /* NULL once it has ended */
    uint64_t size;
    uLong checksum;
    bool succeeded;
    char error[CURL_ERROR_SIZE];
} download;

static size_t on_data(char *data, size_t one, size_t size, void *arg) {
    (void)one;
    download *self = arg;
    self->size += size;
    self->checksum = crc32_z(self->checksum, (const Bytef *)data, size);
    return size;
}

static void on_done(CURL *transfer, CURLcode result) {
    char *private;
    curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &private);
    download *self = (download *)(void *)private;
    self->succeeded = result == CURLE_OK;
    if (self->succeeded)
        printf("%08lx %" PRIu64 " %s\n", self->checksum, self->size, self->url);
    else
        fprintf(stderr, "%s: %s\n", self->url,
                self->error[0] ? self->error : curl_easy_strerror(result));
    curl_easy_cleanup(transfer);
    self->transfer = NULL;
}

static bool begin(download *self, CURLM *multi) {
    CURL *transfer = self->transfer = curl_easy_init();
    return transfer && !curl_easy_setopt(transfer, CURLOPT_URL, self->url) &&
           !curl_easy_setopt(transfer, CURLOPT_PROTOCOLS_STR, "http,https") &&
           !curl_easy_setopt(transfer, CURLOPT_FAILONERROR, 1L) &&
           !curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_LIMIT, 1L) &&
           !curl_easy_setopt(transfer, CURLOPT_LOW_SPEED_TIME, (long)STALLED_SECONDS) &&
           !curl_easy_setopt(transfer, CURLOPT_ERRORBUFFER, self->error) &&
           !curl_easy_setopt(transfer, CURLOPT_PRIVATE, self) &&
           !curl_easy_setopt(transfer, CURLOPT_WRITEFUNCTION, on_data) &&
           !curl_easy_setopt(transfer, CURLOPT_WRITEDATA, self) &&
           !curl_multi_add_handle(multi, transfer);
}

/* Returns NULL, or a message if the downloads could not run. */
static const char *run(driver *curl, download *downloads, char **urls, int count) {
    curl_multi_setopt(curl->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, (long)CONNECTIONS_MAX);
    for (int i = 0; i < count; i++) {
        downloads[i].url = urls[i];
        if (!begin(&downloads[i], curl->multi))
            return "libcurl refused a transfer";
    }
    int error = pro_loop_run(curl->loop);
    return error ? pro_strerror(error) : curl->failure;
}

static bool fetch_all(pro_loop *loop, char **urls, int count) {
    static driver curl;
    download *downloads = calloc((size_t)count, sizeof *downloads);
    const char *failure = downloads && driver_open(&curl, loop, on_done)
                              ? run(&curl, downloads, urls, count)
                              : pro_strerror(PRO_ENOMEM);
    if (failure)
        fprintf(stderr, "cannot fetch: %s\n", failure);
    bool succeeded = !failure;
    for (int i = 0; downloads && i < count; i++) {
        succeeded &= downloads[i].succeeded;
        if (downloads[i].transfer)
            curl_multi_remove_handle(curl.multi, downloads[i].transfer);
        curl_easy_cleanup(downloads[i].transfer);
    }
    if (curl.loop)
        driver_close(&curl);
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
