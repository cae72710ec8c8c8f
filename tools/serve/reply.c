#include "reply.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Up to here, a copy and one write cost less than a write and a transfer. */
    SMALL_BODY_LIMIT = 32 * 1024,
    HEAD_ROOM = 512 /* for all of a head but the value of its extra header */
};

typedef struct reply_head {
    int status;
    const char *type;
    uint64_t body_size;
    const char *extra_name; /* one more header, or NULL */
    const char *extra_value;
} reply_head;

typedef struct status_words {
    int status;
    const char *reason;
    const char *explanation;
} status_words;

static const status_words *words_for(int status) {
    static const status_words all[] = {
        {200, "OK", ""},
        {301, "Moved Permanently", "a folder's address ends in a slash"},
        {400, "Bad Request", "the request is malformed, or its path climbs above the root"},
        {403, "Forbidden", "only readable regular files inside the served folder are served"},
        {404, "Not Found", "there is no such file"},
        {405, "Method Not Allowed", "only GET and HEAD are supported"},
        {408, "Request Timeout", "the request did not arrive in time"},
        {414, "URI Too Long", "the path and query are longer than the limit"},
        {431, "Request Header Fields Too Large", "the headers are longer than the limit"},
        {503, "Service Unavailable", "the server is out of descriptors or memory"},
        {505, "HTTP Version Not Supported", "only HTTP/1.0 and HTTP/1.1 are supported"},
        {500, "Internal Server Error", "the file could not be read"}};
    const status_words *words = all;
    while (words->status != status && words->status != 500)
        words++;
    return words;
}

static const char *current_date(server *shared) {
    time_t now = time(NULL);
    struct tm parts;
    if (now != shared->date_second && gmtime_r(&now, &parts)) {
        strftime(shared->date, sizeof shared->date, "%a, %d %b %Y %H:%M:%S GMT", &parts);
        shared->date_second = now;
    }
    return shared->date;
}

static void on_finished(pro_op *op, pro_result result, void *arg) {
    (void)op;
    exchange *current = arg;
    current->on_replied(current->connection, !result.error);
}

/* Starts the output with `head`, and leaves `body_room` bytes free behind it. If memory runs out it
 * ends the exchange and returns false. */
static bool begin_output(exchange *current, reply_head head, size_t body_room) {
    size_t room = HEAD_ROOM + (head.extra_name ? strlen(head.extra_value) : 0);
    free(current->output);
    char *output = current->output = malloc(room + body_room);
    if (!output) {
        exchange_step(current, pro_fail(PRO_ENOMEM), on_finished);
        return false;
    }
    size_t size = (size_t)snprintf(output, room,
                                   "HTTP/1.1 %d %s\r\n"
                                   "Server: proactor-serve\r\n"
                                   "Date: %s\r\n"
                                   "Content-Type: %s\r\n"
                                   "Content-Length: %" PRIu64 "\r\n"
                                   "Connection: %s\r\n",
                                   head.status, words_for(head.status)->reason,
                                   current_date(current->server), head.type, head.body_size,
                                   current->request.keep_alive ? "keep-alive" : "close");
    if (head.extra_name)
        size += (size_t)snprintf(output + size, room - size, "%s: %s\r\n", head.extra_name,
                                 head.extra_value);
    output[size++] = '\r';
    output[size++] = '\n';
    current->output_size = size;
    return true;
}

static void write_output(exchange *current, pro_handler *next) {
    exchange_step(current, pro_write(current->socket, current->output, current->output_size), next);
}

static void reply_in_words(exchange *current, reply_head head) {
    const status_words *words = words_for(head.status);
    char body[160];
    size_t size = (size_t)snprintf(body, sizeof body, "%d %s: %s\n", words->status, words->reason,
                                   words->explanation);
    head.type = "text/plain; charset=utf-8";
    head.body_size = size;
    if (!begin_output(current, head, size))
        return;
    if (request_wants_body(&current->request)) {
        memcpy(current->output + current->output_size, body, size);
        current->output_size += size;
    }
    write_output(current, on_finished);
}

void reply_status(exchange *current, int status) {
    reply_in_words(current, (reply_head){.status = status,
                                         .extra_name = status == 405 ? "Allow" : NULL,
                                         .extra_value = "GET, HEAD"});
}

void reply_redirect(exchange *current, const char *location) {
    reply_in_words(current,
                   (reply_head){.status = 301, .extra_name = "Location", .extra_value = location});
}

static void on_small_body_read(pro_op *op, pro_result result, void *arg) {
    (void)op;
    exchange *current = arg;
    if (result.error || result.bytes < current->info.size) {
        request_refuse(&current->request, 500);
        reply_status(current, 500);
        return;
    }
    current->output_size += (size_t)result.bytes;
    write_output(current, on_finished);
}

/* If the file shrinks now, the transfer fails and the connection ends: with the length already
 * promised, that is the only way left to tell the client. */
static void on_head_written(pro_op *op, pro_result result, void *arg) {
    exchange *current = arg;
    if (result.error)
        on_finished(op, result, arg);
    else
        exchange_step(current, pro_send_file(current->socket, current->file, 0, current->info.size),
                      on_finished);
}

void reply_file(exchange *current, const char *type) {
    reply_head head = {.status = 200, .type = type, .body_size = current->info.size};
    uint64_t size = request_wants_body(&current->request) ? head.body_size : 0;
    bool is_small = size <= SMALL_BODY_LIMIT;
    if (!begin_output(current, head, is_small ? (size_t)size : 0))
        return;
    char *body = current->output + current->output_size;
    if (size == 0)
        write_output(current, on_finished);
    else if (is_small)
        exchange_step(current, pro_read_at(current->file, body, (size_t)size, 0),
                      on_small_body_read);
    else
        write_output(current, on_head_written);
}
