/* One request and its reply, in HTTP or as an echo. */
#include "soak.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    READ_SIZE = 32 << 10,
    SLOW_READ_SIZE = 4 << 10,
    SLOW_WRITE_SIZE = 16,
    FLOOD_MAX = 128 << 20 /* far more than the kernel buffers along the way */
};

typedef struct slice {
    size_t offset;
    size_t size;
} slice;

static int rest(pro_time duration) {
    return duration ? pro_await(pro_sleep(duration)).error : 0;
}

static int check_body(soak *run, pro_reader *reader, slice part, manner how) {
    char data[READ_SIZE];
    size_t most = how.pause ? SLOW_READ_SIZE : READ_SIZE;
    size_t end = part.offset + (how.leaves_early ? 1 + pick(run, part.size) : part.size);
    for (size_t at = part.offset; at < end;) {
        pro_result got =
            pro_await(pro_reader_read(reader, data, end - at < most ? end - at : most));
        if (got.error)
            return got.error;
        if (memcmp(data, run->payload + at, got.bytes) != 0)
            errx(1, "%s: a wrong byte among the %" PRIu64 " at offset %zu", run->name, got.bytes,
                 at);
        run->bytes_checked += got.bytes;
        at += got.bytes;
        rest(how.pause);
    }
    return 0;
}

static int send_request(pro_handle *socket, slice part, manner how) {
    char range[64] = "", text[160];
    if (part.size < how.size)
        snprintf(range, sizeof range, "Range: bytes=%zu-%zu\r\n", part.offset,
                 part.offset + part.size - 1);
    size_t size = (size_t)snprintf(text, sizeof text, "GET /%zu HTTP/1.1\r\nHost: soak\r\n%s\r\n",
                                   how.size, range);
    size_t most = how.pause ? SLOW_WRITE_SIZE : size;
    int error = 0;
    for (size_t at = 0; !error && at < size; at += most) {
        error = pro_await(pro_write(socket, text + at, size - at < most ? size - at : most)).error;
        rest(how.pause);
    }
    return error;
}

static int check_head(const soak *run, pro_reader *reader, slice part, manner how) {
    char head[1024], length[64];
    pro_result got = pro_await(pro_read_until(reader, "\r\n\r\n", 4, head, sizeof head - 3));
    if (got.error)
        return got.error;
    memcpy(head + got.bytes, "\r\n", 3);
    if (strstr(head, "HTTP/1.1 408 ") == head)
        return PRO_ETIMEDOUT;
    const char *status = part.size < how.size ? "HTTP/1.1 206 " : "HTTP/1.1 200 ";
    snprintf(length, sizeof length, "\r\nContent-Length: %zu\r\n", part.size);
    if (strstr(head, status) != head || !strstr(head, length))
        errx(1, "%s: asked for %zu bytes of /%zu, and got:\n%s", run->name, part.size, how.size,
             head);
    return 0;
}

static int fetch(soak *run, pro_handle *socket, pro_reader *reader, slice part, manner how) {
    int error = send_request(socket, part, how);
    rest(how.stall);
    if (!error)
        error = check_head(run, reader, part, how);
    return error ? error : check_body(run, reader, part, how);
}

static int bounce(soak *run, pro_handle *socket, pro_reader *reader, slice part, manner how) {
    pro_scope *writing;
    int error = pro_scope_create(pro_fiber_loop(), NULL, &writing);
    if (error)
        return error;
    pro_fork(writing, pro_write(socket, run->payload + part.offset, part.size), NULL);
    rest(how.stall);
    error = check_body(run, reader, part, how);
    if (!error && !how.leaves_early)
        error = pro_await(pro_scope_join(writing)).error;
    pro_scope_destroy(writing);
    return error;
}

int exchange(soak *run, pro_handle *socket, manner how) {
    slice part = {0, how.size};
    if (!run->speaks_http || pick(run, 2)) {
        part.offset = pick(run, how.size / 4);
        part.size -= part.offset + pick(run, how.size / 4);
    }
    pro_reader *reader;
    int error = pro_reader_create(socket, &reader);
    if (!error)
        error = (run->speaks_http ? fetch : bounce)(run, socket, reader, part, how);
    if (!error && !how.leaves_early && pro_reader_depth(reader))
        errx(1, "%s: %zu bytes too many", run->name, pro_reader_depth(reader));
    pro_reader_destroy(reader);
    run->exchanges += !error;
    return error;
}

int flood(soak *run, pro_handle *socket) {
    char request[READ_SIZE / 8];
    size_t size = (size_t)snprintf(request, sizeof request,
                                   "GET /%d HTTP/1.1\r\nHost: soak\r\nPadding: %0*d\r\n\r\n", VAST,
                                   (int)sizeof request - 100, 0);
    for (uint64_t taken = 0; taken < FLOOD_MAX;) {
        pro_result sent = pro_await(run->speaks_http ? pro_write(socket, request, size)
                                                     : pro_write(socket, run->payload, LARGE));
        if (sent.error)
            return sent.error;
        taken += sent.bytes;
    }
    errx(1, "%s: took %d bytes from a client that reads nothing", run->name, FLOOD_MAX);
}
