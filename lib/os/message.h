/* The `data` of a call that moves several pieces, an address or ancillary data. */
#ifndef PROACTOR_OS_MESSAGE_H
#define PROACTOR_OS_MESSAGE_H

#include <proactor/datagram.h>

/* The ancillary data of a call with CALL_WITH_CONTROL. Its message has exactly one piece. */
typedef struct os_control {
    /* For CALL_READ_MESSAGE and CALL_WRITE_MESSAGE on a datagram socket, and otherwise NULL.
     * A write heeds all but `peer`, and a read that succeeds sets all but `peer`.
     * A write that os_is_segmented sends one or more whole datagrams from the front of the piece,
     * and its outcome is their size. */
    pro_datagram_info *info;

    /* CALL_WRITE_DESCRIPTORS passes these along with its first byte, and leaves them open. For
     * CALL_READ_DESCRIPTORS, `descriptor_count` is the room for them, and after a success the
     * number of new close-on-exec descriptors there. Any other read closes those that it meets. */
    pro_fd *descriptors;
    size_t descriptor_count;
    /* Set by a read that succeeds but loses descriptors: -EMSGSIZE if they lacked room here, or
     * -EMFILE if they did in the process. All that came with the message are then closed. */
    int descriptor_error;
} os_control;

typedef struct os_message {
    pro_iovec *pieces; /* the first is not empty, unless the whole message is */
    size_t count;
    pro_address *address; /* the destination, or room for the sender; may be NULL */
    os_control *control;  /* NULL unless the call has CALL_WITH_CONTROL */
    uint64_t native[8];   /* the system's own header, which must outlive the submission */
} os_message;

/* Whether a write is of more than one datagram. */
static inline bool os_is_segmented(const os_message *message) {
    const pro_datagram_info *info = message->control ? message->control->info : NULL;
    return info && info->segment_size && info->segment_size < message->pieces->size;
}

/* Sets the size of `message->address` after a read that succeeded. */
void pro__os_message_received(os_message *message);

#endif
