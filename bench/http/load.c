#include "load.h"

#include "transport.h"

#include <errno.h>
#include <string.h>

bool load_is_body(const http_load *load, const void *data, size_t size, size_t offset) {
    static unsigned char file[FILE_PERIOD + LOAD_READ_SIZE];
    static bool made;
    if (offset + size > load_body_size(load))
        return false;
    if (!load->file_size)
        return memcmp(data, &PLAINTEXT[offset], size) == 0;
    for (size_t i = 0; !made && i < sizeof file; i++)
        file[i] = file_byte_at(i);
    made = true;
    return memcmp(data, file + offset % FILE_PERIOD, size) == 0;
}

/* The client process inherits this from load_batch. */
static http_load chosen;

/* The handshakes fall in the first batch, which is part of the warm-up. */
static int run_batch(const batch_client *client) {
    static int secured;
    for (; chosen.secure && secured < client->settings->connections; secured++)
        if (!transport_secure(client->sockets[secured], chosen.streams ? "h2" : "http/1.1"))
            return -errno;
#ifdef HAVE_NGHTTP2
    if (chosen.streams)
        return http2_run_batch(&chosen, client);
#endif
    return http1_run_batch(&chosen, client);
}

const batch_kind *load_batch(const http_load *load) {
    static const batch_kind batch = {.run = run_batch};
#ifndef HAVE_NGHTTP2
    if (load->streams)
        return NULL;
#endif
#ifndef HAVE_OPENSSL
    if (load->secure)
        return NULL;
#endif
    chosen = *load;
    return &batch;
}
