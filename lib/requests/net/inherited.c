/* Finding the sockets that a service manager has passed, as sd_listen_fds(3) describes. */
#include "core/handle.h"
#include "core/loop.h"
#include "os/socket.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_INHERITED = 3,
    /* Linux's default ceiling on descriptors. It bounds the search after an absurd count. */
    INHERITED_MAX = 1 << 20
};

/* What systemd calls a descriptor that has no name. */
#define UNNAMED "unknown"

static const char *variable(backend *chosen, const char *name) {
    os_exchange found = {.in = name};
    BACKEND_CALL(chosen, CALL_GET_VARIABLE, .data = &found);
    return found.out;
}

/* -1 unless `text` is a decimal number up to `most`. strtoull alone accepts spaces and a sign. */
static int64_t parse_number(const char *text, uint64_t most) {
    unsigned long long number = strtoull(text, NULL, 10);
    return !*text || text[strspn(text, "0123456789")] || number > most ? -1 : (int64_t)number;
}

/* How many descriptors were passed to this very process, or -1 if a variable is malformed. */
static int64_t count_inherited(backend *chosen) {
    const char *process = variable(chosen, "LISTEN_PID");
    const char *count = variable(chosen, "LISTEN_FDS");
    if (!process || !count)
        return 0;
    int64_t id = parse_number(process, INT64_MAX);
    if (id <= 0)
        return -1;
    return id == BACKEND_CALL(chosen, CALL_PROCESS_ID) ? parse_number(count, INHERITED_MAX) : 0;
}

static int64_t count_names(const char *names) {
    int64_t count = 1;
    for (; (names = strchr(names, ':')); names++)
        count++;
    return count;
}

/* Whether the first of `*names`, which may be NULL, is `wanted`. Moves on to the next. */
static bool next_name_is(const char **names, const char *wanted) {
    if (!*names)
        return strcmp(wanted, UNNAMED) == 0;
    const char *name = *names;
    size_t length = strcspn(name, ":");
    *names += length + (name[length] == ':');
    return strlen(wanted) == length && memcmp(name, wanted, length) == 0;
}

static int take(backend *chosen, const char *name, os_descriptor *taken) {
    int64_t count = count_inherited(chosen);
    const char *names = variable(chosen, "LISTEN_FDNAMES");
    if (count < 0 || (count && names && count_names(names) != count))
        return PRO_EINVAL;
    int error = PRO_ENOENT;
    for (int64_t i = 0; i < count; i++) {
        if (name && !next_name_is(&names, name))
            continue;
        *taken = (os_descriptor){.fd = (pro_fd)(FIRST_INHERITED + i)};
        int64_t outcome = BACKEND_CALL(chosen, CALL_TAKE_INHERITED, .descriptor = taken);
        if (outcome == -ENOTSOCK)
            error = PRO_ENOTSOCK;
        else if (outcome != -EBADF)
            return error_of_outcome(outcome);
        else if (error == PRO_ENOENT)
            error = PRO_ETAKEN;
    }
    return error;
}

int pro_socket_inherit(pro_loop *loop, const char *name, pro_handle **socket) {
    if (socket)
        *socket = NULL;
    if (!loop || !socket)
        return PRO_EINVAL;
    if (loop_has_forked(loop))
        return PRO_EFORKED;
    if (loop->state != PRO_LOOP_OPEN)
        return PRO_ECLOSED;
    /* The memory comes first, because a socket can be taken only once. */
    pro_handle *handle = pro_loop_allocate(loop, sizeof *handle);
    os_descriptor taken;
    int error = handle ? take(loop->backend, name, &taken) : PRO_ENOMEM;
    if (error) {
        pro_loop_free(loop, handle, sizeof *handle);
        return error;
    }
    pro__handle_init(handle, loop, &taken);
    *socket = handle;
    return 0;
}
