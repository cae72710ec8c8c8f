/* From a call's code to the part of the simulation that answers it. What none answers is not
 * supported: no call goes on to the real system. */
#include "sim/disk/disk.h"
#include "sim/host/backend.h"
#include "sim/host/host.h"
#include "sim/net/network.h"

static int adopt(const process *owner, os_descriptor *descriptor, unsigned flags) {
    pro_fd fd = descriptor->fd;
    const object *found = pro__sim_object_at(owner, fd);
    if (!found)
        return fd > 2 && fd < SUBSTITUTE_FD_FIRST ? -ENOTSUP : -EBADF;
    *descriptor = found->description;
    descriptor->fd = fd;
    descriptor->traits |= flags & PRO_ADOPT_OWN ? TRAIT_OWNED : 0;
    return 0;
}

static int64_t duplicate(process *owner, pro_fd fd) {
    object *found = pro__sim_object_at(owner, fd);
    if (!found || !pro__sim_has_descriptors(owner, 1))
        return found ? -EMFILE : -EBADF;
    return pro__sim_descriptor_open(owner, found);
}

static const char *variable(const process *owner, const char *name) {
    size_t size = strlen(name);
    for (const char *const *each = owner->host->options.environment; *each; each++)
        if (strncmp(*each, name, size) == 0 && (*each)[size] == '=')
            return *each + size + 1;
    return pro__sim_inherit_variable(owner, name);
}

static int64_t perform_on_process(process *owner, const os_call *call) {
    pro_sim_host *host = owner->host;
    os_exchange *both = call->data;
    switch (call->code) {
    case CALL_ADOPT:
        return adopt(owner, call->descriptor, call->value);
    case CALL_CLOSE:
        return call->descriptor->traits & TRAIT_OWNED
                   ? pro__sim_descriptor_close(owner, call->descriptor->fd)
                   : 0;
    case CALL_DUPLICATE:
        return duplicate(owner, call->descriptor->fd);
    case CALL_TAKE_INHERITED:
        return pro__sim_inherit_take(owner, call->descriptor);
    case CALL_SUBSCRIBE:
        subscriber_insert(&owner->subscribers, call->data);
        return 0;
    case CALL_UNSUBSCRIBE:
        subscriber_remove(call->data);
        return 0;
    case CALL_ENVIRONMENT:
        *(const char *const **)call->data = host->options.environment;
        return 0;
    case CALL_GET_VARIABLE:
        both->out = (void *)variable(owner, both->in);
        return 0;
    case CALL_PROCESS_ID:
        return process_id(owner);
    case CALL_CALENDAR:
        *(pro_time *)call->data = pro__sim_host_calendar(host);
        return 0;
    case CALL_RANDOM:
        draw_bytes(&host->bytes_random, call->data, call->size);
        return 0;
    case CALL_CPU_COUNT:
        return host->options.cpus;
    case CALL_CPU_QUOTA:
        *(size_t *)call->data = SIZE_MAX;
        return 0;
    default:
        return -ENOSYS;
    }
}

int64_t pro__sim_perform(process *owner, const os_call *call) {
    if (owner->is_ending)
        return call->code == CALL_GET_VARIABLE ? perform_on_process(owner, call) : -EIO;
    pro_time began = owner->host->sim->now;
    int64_t outcome = perform_on_process(owner, call);
    if (outcome == -ENOSYS)
        outcome = pro__sim_perform_on_network(owner, call);
    if (outcome == -ENOSYS)
        outcome = pro__sim_perform_on_disk(owner, call);
    pro__sim_note_call(owner->host, call, began, outcome);
    return outcome;
}
