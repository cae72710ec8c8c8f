/* Proactor per core: each CPU has a loop and a listener of its own, and they share nothing. */
#include "completion.h"
#include "peers/job.h"

static int on_start(pro_loop *loop, size_t index, void *backend, pro_reason *why) {
    (void)index, (void)why;
    *(const char **)backend = pro_loop_describe(loop).backend;
    completion_prepare(loop);
    return 0;
}

static void on_connection(pro_handle *socket, size_t index, void *arg) {
    (void)index, (void)arg;
    completion_serve(socket);
}

int main(void) {
    job_prepare();
    const char *backend = NULL;
    pro_group *group;
    pro_reason why;
    if (pro_group_create(&group, &(pro_group_options){.on_start = on_start, .arg = &backend}, &why))
        errx(EXIT_FAILURE, "%s", why.text);
    pro_address address;
    pro_address_parse(&address, "127.0.0.1:0");
    pro_group_listen_options options = {.socket.no_delay = true};
    ours_check(pro_group_listen(group, &address, on_connection, NULL, &options, &address),
               "cannot listen");
    ours_announce(&address, backend);
    ours_check(pro_group_join(group), "cannot serve");
}
