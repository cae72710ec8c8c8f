/* The `data` of a call that moves several pieces, or a datagram with its address. */
#ifndef PROACTOR_OS_MESSAGE_H
#define PROACTOR_OS_MESSAGE_H

#include <proactor/address.h>

typedef struct os_message {
    pro_iovec *pieces; /* the first is not empty, unless the whole message is */
    size_t count;
    pro_address *address; /* the destination, or room for the sender; may be NULL */
    uint64_t native[8];   /* the system's own header, which must outlive the submission */
} os_message;

/* Sets the size of `message->address` after a read that succeeded. */
void pro__os_message_received(os_message *message);

#endif
