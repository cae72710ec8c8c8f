#include "child.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define STREAM_MODULE "/usr/lib/nginx/modules/ngx_stream_module.so"
#define PLACEHOLDER "@LISTEN@"

/* Without a master, the one process is the worker, and its CPU clock is all of nginx's. */
static const char preamble[] = "daemon off;\n"
                               "master_process off;\n"
                               "pid nginx.pid;\n"
                               "error_log stderr crit;\n"
                               "events { worker_connections 12000; multi_accept on; }\n";

/* nginx cannot listen on port 0. This socket holds a free port, and as it never listens, nginx may
 * bind that too. */
static int reserve_port(int *port) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (holder < 0)
        return -1;
    if (bind(holder, (struct sockaddr *)&address, size) != 0 ||
        setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        getsockname(holder, (struct sockaddr *)&address, &size) != 0) {
        close(holder);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return holder;
}

static outcome write_config(rig *self, const char *config) {
    const char *mark = strstr(config, PLACEHOLDER);
    bool loads_stream = strncmp(config, "stream", 6) == 0 && access(STREAM_MODULE, R_OK) == 0;
    if (!mark)
        return explain(self->owner, OUTCOME_FAILED, "the configuration lacks " PLACEHOLDER);
    char text[4096];
    snprintf(text, sizeof text, "%s%s%.*s127.0.0.1:%d backlog=4096%s",
             loads_stream ? "load_module " STREAM_MODULE ";\n" : "", preamble, (int)(mark - config),
             config, self->server.port, mark + strlen(PLACEHOLDER));
    return rig_write(self, "nginx.conf", text, strlen(text));
}

static outcome launch(rig *self) {
    const char *argv[] = {"nginx", "-p", self->folder, "-c", "nginx.conf", "-e", "stderr", NULL};
    child_plan plan = {.argv = argv, .output = "nginx.out"};
    outcome result = rig_start_server(self, plan, "nginx.pid", "\n");
    char text[1024];
    if (strstr(rig_read(self, plan.output, text, sizeof text), "unknown directive \"stream\""))
        return explain(self->owner, OUTCOME_SKIPPED, "nginx lacks its stream module");
    if (result == OUTCOME_OK)
        result = rig_run(self, (const char *[]){"nginx", "-v", NULL});
    if (result != OUTCOME_OK)
        return result;
    rig_read(self, "run.out", text, sizeof text);
    return explain(self->owner, OUTCOME_OK, "%.*s", (int)strcspn(text, "\n"), text);
}

outcome rig_start_nginx(rig *self, const char *config) {
    int holder = reserve_port(&self->server.port);
    if (holder < 0)
        return explain(self->owner, OUTCOME_FAILED, "no free port: %s", strerror(errno));
    outcome result = write_config(self, config);
    if (result == OUTCOME_OK)
        result = launch(self);
    close(holder);
    return result;
}
