/* Everything that the library asks of the outside world, described as data, so that a ring, a
 * reactor, a worker thread or a simulation can answer it. A call's outcome is what the system call
 * would return, with a negated errno for a failure. */
#ifndef PROACTOR_OS_CALL_H
#define PROACTOR_OS_CALL_H

#include "os/descriptor.h"
#include "os/message.h"

#include <proactor/address.h>
#include <proactor/ready.h>

typedef enum os_call_code {
    CALL_READ,          /* into `data`, at `offset` unless that is CALL_NO_OFFSET */
    CALL_WRITE,         /* likewise; see os_call_write_flags */
    CALL_READ_MESSAGE,  /* `data` is an os_message */
    CALL_WRITE_MESSAGE, /* likewise */
    CALL_SEND_FILE,     /* `data` is an os_file_source */
    CALL_SPLICE_OUT,    /* `data` is the two os_descriptors of a pipe */
    CALL_ACCEPT,
    CALL_CONNECT,           /* `data` is a pro_address; -EBUSY says to try again later */
    CALL_POLL,              /* for `events`; the outcome is pro_events */
    CALL_READ_DESCRIPTORS,  /* a CALL_READ_MESSAGE on a Unix socket, with an os_control */
    CALL_WRITE_DESCRIPTORS, /* likewise */
    CALL_SPLICE_IN,         /* like CALL_SPLICE_OUT, but gives 0 instead of waiting */
    CALL_OPEN,              /* `data` is an os_open */
    CALL_SYNC,

    /* A backend's `start` need only offload the rest. os/perform*.c map each to the function whose
     * declaration documents it. For this group, `data` is an os_file_args. */
    CALL_STAT,
    CALL_SET_ATTRIBUTES,
    CALL_FLATTEN_ACL,
    CALL_MAKE_DIRECTORY,
    CALL_MAKE_SPECIAL,
    CALL_UNLINK,
    CALL_REMOVE_DIRECTORY,
    CALL_RENAME,
    CALL_LINK,
    CALL_LINK_OPEN,
    CALL_SYMLINK,
    CALL_READ_LINK,
    CALL_SYNC_DIRECTORY,
    CALL_OPEN_DIRECTORY,
    CALL_CHANGE_SPACE,
    CALL_TRUNCATE,
    CALL_FIND_DATA,
    CALL_ADVISE,
    CALL_LOCK,
    CALL_LOCK_RANGE,
    CALL_START_WRITEBACK,
    CALL_STAT_VOLUME,
    CALL_GET_XATTR,
    CALL_SET_XATTR,
    CALL_LIST_XATTRS,
    CALL_REMOVE_XATTR,
    CALL_CLONE,
    CALL_COPY_IN_KERNEL,

    /* These have their arguments in `descriptor`, `data`, `size` and `value`. */
    CALL_UNLOCK,
    CALL_READ_DIRECTORY,
    CALL_CLOSE_DIRECTORY,
    CALL_OPENED,
    CALL_ADOPT,
    CALL_CLOSE,
    CALL_PIPE,
    CALL_SPLICE_PIPE,
    CALL_SOCKET_PAIR,
    CALL_SOCKET,
    CALL_LISTEN,
    CALL_SHARE_PORT,
    CALL_ACCEPTED,
    CALL_SHUTDOWN,
    CALL_RESET_ON_CLOSE,
    CALL_LOCAL_ADDRESS,
    CALL_PEER_ADDRESS,
    CALL_SET_OPTION,
    CALL_GET_OPTION,
    CALL_SET_MEMBERSHIP,
    CALL_TAKE_INHERITED,
    CALL_TRY_DATAGRAMS,
    CALL_LOOK_UP,
    CALL_INTERFACE_INDEX,
    CALL_INTERFACE_NAME,
    CALL_DUPLICATE,
    CALL_SET_BLOCKING,
    CALL_START_CHILD,
    CALL_WATCH_CHILD,
    CALL_CHECK_CHILD,
    CALL_SIGNAL_CHILD,
    CALL_FORGET_CHILD_GROUP,
    CALL_ABANDON_CHILD,
    CALL_SUBSCRIBE,
    CALL_UNSUBSCRIBE,
    CALL_ENVIRONMENT,
    CALL_GET_VARIABLE,
    CALL_PROCESS_ID,
    CALL_CALENDAR,
    CALL_RANDOM,
    CALL_CPU_COUNT,
    CALL_CPU_QUOTA,
    CALL_CREATE_STREAM,
    CALL_WRITE_STREAM,
    CALL_CLOSE_STREAM,

    /* Compound calls. A backend's `perform` gets only their steps: see backend/compound.h. */
    CALL_REPLACE_FILE,
    CALL_COPY_FILE,
    CALL_COPY_FILES,
    CALL_COPY_RANGE,
    CALL_COPY_PERMISSIONS,
    CALL_WRITE_ZEROS,
    CALL_LIST_BATCH,
    CALL_WRITE_AND_SYNC,
    CALL_UNLOCK_RANGE
} os_call_code;

enum os_call_flags {
    CALL_POOLED = 1 << 0,     /* a read that gets its `data` and `size` only when it is made */
    CALL_WAIT_FIRST = 1 << 1, /* it just came up short, so trying at once is pointless or unfair */
    CALL_DATA_ONLY = 1 << 2,  /* a sync may leave out metadata that reading does not need */
    CALL_BLOCKS_OTHERS = 1 << 3,    /* others on the descriptor cannot start until it ends */
    CALL_POOLED_IF_PLENTY = 1 << 4, /* and it gets none once half of the pool is in use */
    CALL_TRY_FIRST = 1 << 5,   /* it has waited in line, so polling first could cost it its place */
    CALL_WITH_CONTROL = 1 << 6 /* a message with ancillary data, which stays off the ring */
};

#define CALL_NO_OFFSET INT64_C(-1)
/* Linux moves a little under 2 GiB per call, and a ring entry's length has 32 bits. */
#define CALL_SIZE_MAX ((size_t)1 << 30)
/* Copying more than this from the page cache would hold up the loop's other work. */
#define CALL_INLINE_SIZE_MAX ((size_t)1 << 20)

/* Outcomes that no system call has. */
#define CALL_PENDING INT64_MIN       /* the real one comes later */
#define CALL_OFFLOAD (INT64_MIN + 1) /* it may block: make it on a worker */
#define CALL_UNSURE (INT64_MIN + 2)  /* it cannot be tried until the descriptor is seen ready */

typedef struct os_call {
    os_descriptor *descriptor; /* NULL for a call that needs none */
    void *data;
    size_t size;
    int64_t offset;
    uint8_t code;
    uint8_t flags;
    uint8_t events;
    uint32_t value; /* flags, a signal or an option, as the code requires */
} os_call;

/* A large pipe that the CALL_SEND_FILEs of one loop share. It starts as zeros. A call that does not
 * wait may open or close it, and leaves it empty. */
typedef struct os_send_pipe {
    os_descriptor ends[2];
    unsigned whole_sends; /* in a row, while it is closed */
    bool is_open;
    bool was_used; /* the calls only set it */
} os_send_pipe;

/* A smaller call has no use for that pipe. */
#define OS_SEND_PIPE_LEAST ((size_t)256 << 10)

typedef struct os_file_source {
    os_descriptor *file;
    os_send_pipe *pipe; /* or NULL */
} os_file_source;

/* The `data` of a call that takes two pointers. */
typedef struct os_exchange {
    const void *in;
    void *out;
} os_exchange;

static inline bool os_call_writes(const os_call *call) {
    return call->code == CALL_WRITE || call->code == CALL_WRITE_MESSAGE ||
           call->code == CALL_SEND_FILE || call->code == CALL_SPLICE_OUT ||
           call->code == CALL_CONNECT || call->code == CALL_WRITE_DESCRIPTORS;
}

/* The pro_write_flags of a CALL_WRITE or CALL_WRITE_MESSAGE to a file, which are in `value`. They
 * never include PRO_WRITE_SYNC. With PRO_WRITE_DURABLE, the bytes that the outcome counts are as
 * durable as on a file that `syncs_writes`. With PRO_WRITE_NO_WAIT the outcome may be -EAGAIN. A
 * flag that the system or the file lacks gives -EOPNOTSUPP, with nothing written. */
static inline unsigned os_call_write_flags(const os_call *call) {
    return os_call_writes(call) && call->descriptor->type == PRO_HANDLE_FILE ? call->value : 0;
}

/* Whether the call's `data` begins with an os_file_args. */
static inline bool os_call_has_file_args(const os_call *call) {
    return (call->code > CALL_SYNC && call->code <= CALL_COPY_IN_KERNEL) ||
           (call->code >= CALL_REPLACE_FILE && call->code < CALL_WRITE_AND_SYNC) ||
           call->code == CALL_LIST_BATCH;
}

static inline bool os_call_is_pollable(const os_call *call) {
    return call->code < CALL_SPLICE_IN && !(call->descriptor->traits & TRAIT_UNPOLLABLE);
}

/* Nothing can be polled for room in such a receiver, so the call gives -EBUSY while it has none. */
static inline bool os_call_names_a_unix_receiver(const os_call *call) {
    const os_message *message = call->code == CALL_WRITE_MESSAGE ? call->data : NULL;
    return message && message->address && pro_address_family(message->address) == PRO_FAMILY_UNIX;
}

/* The pro_events that a call waits for. */
static inline unsigned os_call_interest(const os_call *call) {
    if (call->code == CALL_POLL)
        return call->events;
    return os_call_writes(call) ? PRO_WRITABLE : PRO_READABLE;
}

/* Such a read has emptied its socket, unless it stopped at urgent data or the stream ends next.
 * Unix sockets also stop at passed descriptors, so they are left out. */
static inline bool os_read_was_short(const os_call *call, int64_t outcome) {
    return call->code == CALL_READ && outcome > 0 && (size_t)outcome < call->size &&
           call->descriptor->traits & TRAIT_TCP;
}

/* Makes the call if that cannot block. Otherwise gives -EAGAIN, CALL_UNSURE or CALL_OFFLOAD. */
int64_t pro__os_try(os_call *call, bool seen_ready);

#define OS_DATAGRAMS_MAX 32

typedef struct os_datagram {
    const os_call *call;
    int64_t outcome;
} os_datagram;

/* Tries message calls of one code on one datagram socket together, without blocking. Says how many
 * of the first now have an outcome. */
size_t pro__os_try_datagrams(os_datagram *datagrams, size_t count);

/* Makes any call but a compound one, and blocks if need be. The second is each system's own part,
 * for the codes up to CALL_SYNC. */
int64_t pro__os_perform(const os_call *call);
int64_t pro__os_perform_io(const os_call *call);

/* The calls whose `data` is an os_file_args. Gives -ENOSYS for any other. */
int64_t pro__os_perform_on_file(const os_call *call);

#endif
