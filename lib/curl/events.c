/* libcurl says which sockets to watch and when to call back, and does the I/O itself.
 *
 * These ops are in the background: only the program's transfers keep the loop running. */
#include "client.h"

#include <proactor/handle.h>
#include <proactor/ready.h>
#include <proactor/time.h>

void pro__curl_act(pro_curl *client, curl_socket_t fd, int events) {
    int count;
    CURLMcode code = curl_multi_socket_action(client->multi, fd, events, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(client->multi, &count));)
        if (message->msg == CURLMSG_DONE)
            pro__curl_transfer_done(client, message->easy_handle, message->data.result);
    if (code != CURLM_OK)
        pro__curl_fail(client, pro__curl_error_of_multi(code));
}

/* Sockets */

typedef struct watched_socket {
    ring link;
    pro_op op;
    pro_curl *client;
    pro_handle *handle; /* NULL once libcurl has no more interest */
    curl_socket_t fd;
} watched_socket;

static void free_socket(watched_socket *watched) {
    pro_loop_free(watched->client->loop, watched, sizeof *watched);
}

static void on_curl_socket(pro_op *op, pro_result result, void *arg) {
    (void)op;
    watched_socket *watched = arg;
    pro_curl *client = watched->client;
    if (result.more) {
        pro__curl_act(client, watched->fd,
                      (result.number & PRO_READABLE ? CURL_CSELECT_IN : 0) |
                          (result.number & PRO_WRITABLE ? CURL_CSELECT_OUT : 0) |
                          (result.number & PRO_FAULT ? CURL_CSELECT_ERR : 0));
        return;
    }
    if (watched->handle)
        pro__curl_fail(client, result.error);
    else
        free_socket(watched);
    pro__curl_unreference(client);
}

static int watch(pro_curl *client, curl_socket_t fd, unsigned interest) {
    pro_loop *loop = client->loop;
    watched_socket *watched = pro_loop_allocate(loop, sizeof *watched);
    if (!watched)
        return PRO_ENOMEM;
    *watched = (watched_socket){.client = client, .fd = fd};
    int error = pro_adopt(loop, (pro_fd)fd, 0, &watched->handle);
    if (error) {
        free_socket(watched);
        return error;
    }
    ring_append(&client->sockets, &watched->link);
    curl_multi_assign(client->multi, fd, watched);
    error =
        pro_submit(loop, &watched->op, pro_background(pro_ready_each(watched->handle, interest)),
                   on_curl_socket, watched);
    client->references += !error;
    return error;
}

/* libcurl may close the socket as soon as this returns, and open another with its number. The
 * detach fails only if the loop's destruction has closed the handle already. */
static void unwatch(watched_socket *watched) {
    ring_remove(&watched->link);
    pro_handle_detach(watched->handle);
    pro_handle_release(watched->handle);
    watched->handle = NULL;
    if (!pro_in_flight(&watched->op))
        free_socket(watched);
}

/* It never reports a failure to libcurl, which would then stop saying which sockets it closes. */
static int on_socket_change(CURL *easy, curl_socket_t fd, int what, void *client, void *assigned) {
    (void)easy;
    watched_socket *watched = assigned;
    unsigned interest =
        (what & CURL_POLL_IN ? PRO_READABLE : 0) | (what & CURL_POLL_OUT ? PRO_WRITABLE : 0);
    int error = 0;
    if (what != CURL_POLL_REMOVE)
        error = watched ? pro_set_interest(&watched->op, interest) : watch(client, fd, interest);
    else if (watched)
        unwatch(watched);
    if (error)
        pro__curl_fail(client, error);
    return 0;
}

/* The timer. When libcurl changes the timeout, the sleep is cancelled and its handler starts a new
 * one. */

static pro_handler on_curl_timer;

static void start_timer(pro_curl *client) {
    if (client->due == PRO_FOREVER || pro_in_flight(&client->timer) ||
        pro_loop_state_of(client->loop) != PRO_LOOP_OPEN)
        return;
    pro_request sleep = pro_background(pro_sleep_until(client->due));
    client->references += !pro_submit(client->loop, &client->timer, sleep, on_curl_timer, client);
}

static void on_curl_timer(pro_op *op, pro_result result, void *arg) {
    (void)op;
    (void)result;
    pro_curl *client = arg;
    if (client->due <= pro_now()) {
        client->due = PRO_FOREVER;
        pro__curl_act(client, CURL_SOCKET_TIMEOUT, 0);
    }
    start_timer(client);
    pro__curl_unreference(client);
}

static int on_timer_change(CURLM *multi, long milliseconds, void *arg) {
    (void)multi;
    pro_curl *client = arg;
    client->due = milliseconds < 0 ? PRO_FOREVER : pro_now() + milliseconds * PRO_MILLISECOND;
    pro_cancel(&client->timer);
    start_timer(client);
    return 0;
}

bool pro__curl_start_events(pro_curl *client) {
    return !curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, on_socket_change) &&
           !curl_multi_setopt(client->multi, CURLMOPT_SOCKETDATA, client) &&
           !curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, on_timer_change) &&
           !curl_multi_setopt(client->multi, CURLMOPT_TIMERDATA, client);
}

void pro__curl_stop_events(pro_curl *client) {
    curl_multi_setopt(client->multi, CURLMOPT_SOCKETFUNCTION, (curl_socket_callback)NULL);
    curl_multi_setopt(client->multi, CURLMOPT_TIMERFUNCTION, (curl_multi_timer_callback)NULL);
    while (client->sockets.next != &client->sockets)
        unwatch((watched_socket *)(void *)client->sockets.next);
    on_timer_change(client->multi, -1, client);
}
