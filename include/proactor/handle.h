/* Handles: their lifetime, adopting descriptors, and moving between loops. */
#ifndef PROACTOR_HANDLE_H
#define PROACTOR_HANDLE_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef enum pro_handle_type {
    PRO_HANDLE_STREAM_SOCKET,
    PRO_HANDLE_DATAGRAM_SOCKET,
    PRO_HANDLE_LISTENER,
    PRO_HANDLE_FILE, /* a regular file or block device */
    PRO_HANDLE_DIRECTORY,
    PRO_HANDLE_PIPE,
    PRO_HANDLE_TERMINAL,
    PRO_HANDLE_OTHER
} pro_handle_type;

/* Adds a reference and returns `handle`. A new handle comes with one. */
PRO_API pro_handle *pro_handle_retain(pro_handle *handle);

/* Drops a reference. The last one closes the handle, as pro_handle_close does. NULL is ignored. */
PRO_API void pro_handle_release(pro_handle *handle);

/* Cancels the handle's ops, and closes its descriptor once their handlers have run. Later ops
 * complete with PRO_ECLOSED. It is idempotent, and the caller keeps its reference. */
PRO_API void pro_handle_close(pro_handle *handle);

/* pro_handle_close as a request. It completes once the descriptor is closed, with the error of
 * that close if there was one. Cancels and deadlines do not affect it. */
PRO_API pro_request pro_close(pro_handle *handle);

/* Sets an idle timeout: if all of the handle's ops have waited for `timeout` with no byte
 * transferred and no result delivered, they end with PRO_ETIMEDOUT. The handle stays open. 0 turns
 * it off. */
PRO_API int pro_handle_set_idle_timeout(pro_handle *handle, pro_time timeout);

/* The handle's loop, and its type. */
PRO_API pro_loop *pro_handle_loop(const pro_handle *handle);
PRO_API pro_handle_type pro_handle_type_of(const pro_handle *handle);

/* The descriptor, which the handle still owns; -1 once it is closed. */
PRO_API pro_fd pro_handle_fd(const pro_handle *handle);

enum pro_adopt_flags {
    /* The handle closes the descriptor. Without this flag it is borrowed and stays open. */
    PRO_ADOPT_OWN = 1 << 0,
    /* The library may make the descriptor non-blocking, which is faster, until the handle is closed
     * or detached. That affects every process that shares the open file, so leave this off for
     * standard streams. */
    PRO_ADOPT_NONBLOCK = 1 << 1
};

/* Makes a handle for any descriptor: a socket, file, pipe, terminal or standard stream. On an
 * error `*handle` is NULL and the descriptor is still the caller's. */
PRO_API int pro_adopt(pro_loop *loop, pro_fd fd, unsigned flags, pro_handle **handle);

/* Closes the handle but not its descriptor, which the caller may close as soon as this returns.
 * Readiness ops are cancelled. Gives PRO_EBUSY, and changes nothing, while any other op is in
 * flight or received data waits in the handle. The caller keeps its reference. */
PRO_API int pro_handle_detach(pro_handle *handle);

/* Makes a pipe. The caller owns both handles. */
PRO_API int pro_pipe(pro_loop *loop, pro_handle **reader, pro_handle **writer);

/* A handle in transit between loops. It is a plain value, and may be passed to any thread. */
typedef struct pro_parcel {
    uint64_t opaque[8];
} pro_parcel;

/* Moves the descriptor and settings of an idle handle into `parcel`. The handle is then closed, and
 * the caller must still release it. Errors are those of pro_handle_detach. */
PRO_API int pro_handle_pack(pro_handle *handle, pro_parcel *parcel);

/* Makes a handle on `loop` from a parcel. A parcel can be unpacked only once. On an error, an owned
 * descriptor is closed. */
PRO_API int pro_handle_unpack(pro_loop *loop, const pro_parcel *parcel, pro_handle **handle);

/* Discards a parcel that will not be unpacked, and closes an owned descriptor. Any thread. */
PRO_API void pro_parcel_discard(const pro_parcel *parcel);

PRO_END_DECLS

#endif
