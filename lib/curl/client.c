/* A client's lifetime. */
#include "client.h"

#include <proactor/inspect.h>

#include <string.h>

enum {
    TRANSFER_LIMIT_DEFAULT = 64,
    TRANSFER_LIMIT_MAX = 1 << 16
};

void pro__curl_unreference(pro_curl *client) {
    if (--client->references)
        return;
    pro_loop *loop = client->loop;
    pro_loop_free(loop, client, sizeof *client);
    pro_loop_release(loop);
}

static void close_multi(pro_curl *client) {
    pro__curl_stop_events(client);
    curl_multi_cleanup(client->multi);
    client->multi = NULL;
}

static void update(pro_task *task) {
    pro_curl *client = (pro_curl *)(void *)task;
    client->update_queued = false;
    if (client->users) {
        pro__curl_update_transfers(client);
    } else if (client->multi) {
        close_multi(client);
        client->references--; /* the task still has one */
    }
    pro__curl_unreference(client);
}

void pro__curl_update_soon(pro_curl *client) {
    if (client->update_queued)
        return;
    client->update_queued = true;
    client->references++;
    pro_defer(client->loop, &client->update);
}

void pro__curl_fail(pro_curl *client, int error) {
    if (!client->failure)
        client->failure = error;
    pro__curl_update_soon(client);
}

int pro_curl_create(pro_loop *loop, const pro_curl_options *options, pro_curl **client) {
    if (client)
        *client = NULL;
    long limit = TRANSFER_LIMIT_DEFAULT;
    if (!loop || !client || (options && options->transfer_limit > TRANSFER_LIMIT_MAX))
        return PRO_EINVAL;
    if (options && options->transfer_limit)
        limit = (long)options->transfer_limit;
    if (pro_loop_state_of(loop) != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    if (strcmp(pro_loop_describe(loop).backend, "sim") == 0)
        return PRO_ENOTSUP;

    pro_curl *self = pro_loop_allocate(loop, sizeof *self);
    if (!self)
        return PRO_ENOMEM;
    pro_loop_retain(loop);
    *self = (pro_curl){.update.run = update,
                       .loop = loop,
                       .multi = curl_multi_init(),
                       .users = 1,
                       .references = 1,
                       .transfer_limit = (size_t)limit,
                       .due = PRO_FOREVER};
    ring_init(&self->waiting);
    ring_init(&self->running);
    ring_init(&self->sockets);
    /* By default libcurl closes idle connections as the number of its transfers falls. */
    if (!self->multi || !pro__curl_start_events(self) ||
        curl_multi_setopt(self->multi, CURLMOPT_MAXCONNECTS, limit) ||
        curl_multi_setopt(self->multi, CURLMOPT_MAX_TOTAL_CONNECTIONS, limit)) {
        curl_multi_cleanup(self->multi);
        pro__curl_unreference(self);
        return PRO_ENOMEM;
    }
    *client = self;
    return 0;
}

void pro_curl_release(pro_curl *client) {
    if (!client || --client->users)
        return;
    if (pro_loop_state_of(client->loop) != PRO_LOOP_CLOSED) {
        pro__curl_update_soon(client);
        return;
    }
    close_multi(client);
    pro__curl_unreference(client);
}

CURLM *pro_curl_multi(pro_curl *client) {
    return client ? client->multi : NULL;
}
