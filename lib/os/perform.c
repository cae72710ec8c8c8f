/* From a call's code to the function that makes it on the real system. */
#include "os/acl.h"
#include "os/child.h"
#include "os/cpus.h"
#include "os/inspect.h"
#include "os/net.h"
#include "os/signal.h"
#include "os/socket.h"
#include "os/splice.h"

#include <stdlib.h>

/* clang-format off */
/* `value` is an argument by value, and `data` one by address. */
static int64_t perform_on_descriptor(const os_call *call, os_descriptor *descriptor) {
    pro_fd fd = descriptor->fd;
    void *data = call->data;
    const os_endpoint *at = data;
    switch (call->code) {
    case CALL_UNLOCK:         return pro__os_unlock_file(descriptor);
    case CALL_OPENED:         return pro__os_opened(descriptor, fd, call->value, data);
    case CALL_ADOPT:          return pro__os_adopt(descriptor, fd, call->value);
    case CALL_CLOSE:          return pro__os_close(descriptor);
    case CALL_SOCKET:         return pro__os_socket(descriptor, &at->address, &at->options);
    case CALL_LISTEN:         return pro__os_listen(descriptor, &at->address, &at->options);
    case CALL_SHARE_PORT:     return pro__os_share_port(fd);
    case CALL_ACCEPTED:       return pro__os_accepted(descriptor, data);
    case CALL_SHUTDOWN:       return pro__os_shutdown(fd);
    case CALL_RESET_ON_CLOSE: return pro__os_reset_on_close(fd);
    case CALL_LOCAL_ADDRESS:  return pro__os_local_address(fd, data);
    case CALL_PEER_ADDRESS:   return pro__os_peer_address(fd, data);
    case CALL_SET_OPTION:     return pro__os_socket_set(fd, call->value, *(int *)data);
    case CALL_GET_OPTION:     return pro__os_socket_get(fd, call->value, data);
    case CALL_SET_MEMBERSHIP: return pro__os_set_membership(fd, data);
    case CALL_TAKE_INHERITED: return pro__os_take_inherited(descriptor);
    case CALL_DUPLICATE:      return pro__os_duplicate(descriptor, call->value);
    case CALL_SET_BLOCKING:   pro__os_child_stream_block(fd); return 0;
    case CALL_WATCH_CHILD:    return pro__os_child_watch(((os_child *)data)->id, descriptor);
    default:                  return -ENOSYS;
    }
}

static int64_t perform_other(const os_call *call) {
    void *data = call->data;
    os_exchange *both = data;
    switch (call->code) {
    case CALL_PIPE:               return pro__os_pipe(data);
    case CALL_SPLICE_PIPE:        return pro__os_splice_pipe(data, OS_SPLICE_SIZE_MAX);
    case CALL_SOCKET_PAIR:        return pro__os_socket_pair(data);
    case CALL_TRY_DATAGRAMS:      return (int64_t)pro__os_try_datagrams(data, call->size);
    case CALL_LOOK_UP:            return pro__os_look_up(both->in, call->value, both->out);
    case CALL_INTERFACE_INDEX:    return if_nametoindex(data);
    case CALL_INTERFACE_NAME:     return if_indextoname(call->value, data) ? 0 : -ENXIO;
    case CALL_CLOSE_DIRECTORY:    pro__os_close_directory(data); return 0;
    case CALL_START_CHILD:        return pro__os_child_start(both->in, both->out);
    case CALL_CHECK_CHILD:        return pro__os_child_check((os_child *)both->in, both->out);
    case CALL_SIGNAL_CHILD:       return pro__os_child_signal(data, call->value);
    case CALL_FORGET_CHILD_GROUP: pro__os_child_forget_group(data); return 0;
    case CALL_ABANDON_CHILD:      pro__os_child_abandon(data); return 0;
    case CALL_SUBSCRIBE:          return pro__os_subscribe(data);
    case CALL_UNSUBSCRIBE:        pro__os_unsubscribe(data); return 0;
    case CALL_ENVIRONMENT:        *(const char *const **)data = pro__os_environment(); return 0;
    case CALL_GET_VARIABLE:       both->out = getenv(both->in); return 0;
    case CALL_PROCESS_ID:         return pro__os_process_id();
    case CALL_CALENDAR:           *(pro_time *)data = pro__os_calendar(); return 0;
    case CALL_RANDOM:             return pro__os_random(data, call->size);
    case CALL_CPU_COUNT:          return pro__os_cpu_count();
    case CALL_CPU_QUOTA:          *(size_t *)data = pro__os_cpu_quota(""); return 0;
    case CALL_CLOSE_STREAM:       return fclose(data) ? -errno : 0;
    case CALL_READ_DIRECTORY:
        return pro__os_read_directory((os_directory *)both->in, call->value, both->out);
    case CALL_CREATE_STREAM:
        both->out = pro__os_create_stream(both->in);
        return both->out ? 0 : -errno;
    case CALL_WRITE_STREAM:
        errno = EIO; /* ISO C does not promise that fwrite sets it */
        return fwrite(both->in, 1, call->size, both->out) == call->size ? 0 : -errno;
    default:                      return -ENOSYS;
    }
}
/* clang-format on */

int64_t pro__os_perform(const os_call *call) {
    if (call->code <= CALL_SYNC)
        return pro__os_perform_io(call);
    if (call->code <= CALL_COPY_IN_KERNEL)
        return pro__os_perform_on_file(call);
    return call->descriptor ? perform_on_descriptor(call, call->descriptor) : perform_other(call);
}
