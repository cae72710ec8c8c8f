/* A transfer as a request: it waits for room, runs in the multi handle, and is taken out again. */
#include "body.h"
#include "client.h"

#include <stdio.h>

enum {
    ARG_CLIENT,
    ARG_EASY,
    ARG_LIMIT
};

typedef struct transfer {
    ring link; /* in the client's `waiting` or `running` */
    pro_op *op;
    pro_curl *client;
    CURL *easy;
    bool is_running;
    bool collects;
    body body;
} transfer;

static transfer *transfer_of(ring *link) {
    return (transfer *)(void *)link;
}

/* In the multi handle */

static void finish_running(transfer *self, pro_result result) {
    pro_curl *client = self->client;
    curl_multi_remove_handle(client->multi, self->easy);
    ring_remove(&self->link);
    client->running_count--;

    curl_off_t size = (curl_off_t)self->body.size;
    if (self->collects) {
        curl_easy_setopt(self->easy, CURLOPT_WRITEFUNCTION, (curl_write_callback)NULL);
        curl_easy_setopt(self->easy, CURLOPT_WRITEDATA, stdout);
        if (self->body.error)
            result.error = self->body.error;
        else if (!result.error)
            result = pro__curl_body_take(&self->body);
    } else {
        curl_easy_getinfo(self->easy, CURLINFO_SIZE_DOWNLOAD_T, &size);
    }
    result.bytes = (uint64_t)size;
    pro_op_finish(self->op, result);
}

/* A search, so that CURLOPT_PRIVATE stays the program's. The oldest transfers come first. */
void pro__curl_transfer_done(pro_curl *client, CURL *easy, CURLcode code) {
    ring *link = client->running.next;
    while (link != &client->running && transfer_of(link)->easy != easy)
        link = link->next;
    if (link == &client->running)
        return;
    finish_running(transfer_of(link), pro__curl_result_of(easy, code));
    if (client->waiting.next != &client->waiting)
        pro__curl_update_soon(client);
}

static void begin_running(transfer *self) {
    pro_curl *client = self->client;
    ring_remove(&self->link);
    /* Without these, libcurl would change the process's signal handling, and would block the loop
     * until a name look-up has ended when its transfer is cancelled. */
    curl_easy_setopt(self->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(self->easy, CURLOPT_QUICK_EXIT, 1L);
    CURLMcode code = curl_multi_add_handle(client->multi, self->easy);
    if (code != CURLM_OK) {
        pro_op_finish(self->op, pro_result_of_error(pro__curl_error_of_multi(code)));
        return;
    }
    if (self->collects) {
        curl_easy_setopt(self->easy, CURLOPT_WRITEFUNCTION, pro__curl_body_write);
        curl_easy_setopt(self->easy, CURLOPT_WRITEDATA, &self->body);
    }
    self->is_running = true;
    ring_append(&client->running, &self->link);
    client->running_count++;
}

void pro__curl_update_transfers(pro_curl *client) {
    int failure = client->failure;
    client->failure = 0;
    for (ring *link = client->running.next, *next; link != &client->running; link = next) {
        next = link->next;
        int error = pro_op_cancelled(transfer_of(link)->op) ? PRO_ECANCELED : failure;
        if (error)
            finish_running(transfer_of(link), pro_result_of_error(error));
    }
    size_t before = client->running_count;
    while (client->waiting.next != &client->waiting &&
           client->running_count < client->transfer_limit)
        begin_running(transfer_of(client->waiting.next));
    /* This also resets the counts that a reused easy handle has from its last transfer. */
    if (client->running_count > before)
        pro__curl_act(client, CURL_SOCKET_TIMEOUT, 0);
}

/* The request */

static int prepare_perform(pro_op *op) {
    const pro_arg *args = pro_op_request(op)->args;
    pro_curl *client = args[ARG_CLIENT].pointer;
    if (!client || !args[ARG_EASY].pointer || client->loop != pro_op_loop(op))
        return PRO_EINVAL;
    client->users++;
    *(transfer *)pro_op_state(op) =
        (transfer){.op = op, .client = client, .easy = args[ARG_EASY].pointer};
    return 0;
}

static int prepare_fetch(pro_op *op) {
    int error = prepare_perform(op);
    transfer *self = pro_op_state(op);
    self->collects = true;
    self->body = (body){.self = &self->body,
                        .allocator = pro_loop_allocator(pro_op_loop(op)),
                        .limit = (size_t)pro_op_request(op)->args[ARG_LIMIT].size};
    return error;
}

static void start(pro_op *op) {
    transfer *self = pro_op_state(op);
    ring_append(&self->client->waiting, &self->link);
    if (self->client->running_count < self->client->transfer_limit)
        pro__curl_update_soon(self->client);
}

static void cancel(pro_op *op) {
    transfer *self = pro_op_state(op);
    if (self->is_running) {
        pro__curl_update_soon(self->client);
        return;
    }
    ring_remove(&self->link);
    pro_op_finish(op, pro_result_of_error(PRO_ECANCELED));
}

static void dispose(pro_op *op) {
    transfer *self = pro_op_state(op);
    pro__curl_body_free(self->body.data);
    pro_curl_release(self->client);
}

pro_request pro_curl_perform(pro_curl *client, CURL *easy) {
    static const pro_class kind = {.name = "curl_perform",
                                   .state_size = sizeof(transfer),
                                   .prepare = prepare_perform,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    return (pro_request){.kind = &kind, .args = {{.pointer = client}, {.pointer = easy}}};
}

pro_request pro_curl_fetch(pro_curl *client, CURL *easy, size_t limit) {
    static const pro_class kind = {.name = "curl_fetch",
                                   .state_size = sizeof(transfer),
                                   .prepare = prepare_fetch,
                                   .start = start,
                                   .cancel = cancel,
                                   .dispose = dispose};
    return (pro_request){.kind = &kind,
                         .args = {{.pointer = client}, {.pointer = easy}, {.size = limit}}};
}
