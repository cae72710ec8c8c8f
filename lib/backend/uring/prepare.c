/* From calls to submission queue entries. */
#include "backend/uring/uring.h"
#include "os/linux/linux.h"
#include "os/polling.h"

/* The others are tried directly, after a poll through the ring if they have to wait. */
bool pro__uring_is_native(const uring *self, const os_call *call) {
    const os_descriptor *descriptor = call->descriptor;
    if (call->flags & CALL_WITH_CONTROL)
        return false;
    switch (call->code) {
    case CALL_ACCEPT:
    case CALL_SYNC:
        return true;
    case CALL_OPEN: /* a polling thread keeps the privileges that the process has since dropped */
        return !uring_has(self, PRO_FEATURE_SQPOLL);
    case CALL_CONNECT: /* nothing can be polled for room in a Unix listener's backlog */
        return descriptor->traits & TRAIT_TCP;
    case CALL_WRITE:
    case CALL_WRITE_MESSAGE:
        if (os_call_names_a_unix_receiver(call))
            return false;
        if (descriptor->type == PRO_HANDLE_PIPE)
            return uring_has(self, PRO_FEATURE_PIPE_NOSIGNAL) &&
                   !(descriptor->traits & TRAIT_LACKS_NOWAIT);
        /* fall through */
    case CALL_READ:
    case CALL_READ_MESSAGE:
        if (call->flags & CALL_POOLED) /* it would hold its buffer while it waits */
            return false;
        /* The ring would take a turn for each datagram of the queue. */
        if (descriptor->type == PRO_HANDLE_DATAGRAM_SOCKET)
            return !(call->flags & CALL_BLOCKS_OTHERS);
        /* The ring leaves a file's position where it was after a direct transfer, and after one
         * that met an error midway. The next would read or overwrite the same bytes. */
        if (descriptor->type == PRO_HANDLE_FILE)
            return call->offset != CALL_NO_OFFSET;
        if (call->offset != CALL_NO_OFFSET) /* the ring ignores it on a device that cannot seek */
            return false;
        /* A terminal ignores the ring's request not to block, and would stall the submission. */
        return descriptor->type != PRO_HANDLE_TERMINAL && !(descriptor->traits & TRAIT_NAMED_PIPE);
    default: /* a splice would keep a kernel thread for as long as its peer stalls */
        return false;
    }
}

static void prepare_socket_transfer(struct io_uring_sqe *entry, const os_call *call, int flags) {
    int fd = (int)call->descriptor->fd;
    int receive_flags = flags | linux_receive_flags(call->descriptor);
    int send_flags = flags | MSG_NOSIGNAL;
    switch (call->code) {
    case CALL_READ:
        io_uring_prep_recv(entry, fd, call->data, call->size, receive_flags);
        break;
    case CALL_WRITE:
        io_uring_prep_send(entry, fd, call->data, call->size, send_flags);
        break;
    case CALL_READ_MESSAGE:
        io_uring_prep_recvmsg(entry, fd, pro__posix_message_header(call), (unsigned)receive_flags);
        break;
    default:
        io_uring_prep_sendmsg(entry, fd, pro__posix_message_header(call), (unsigned)send_flags);
    }
}

static void prepare_file_transfer(const uring *self, struct io_uring_sqe *entry,
                                  const os_call *call) {
    int fd = (int)call->descriptor->fd;
    bool writes = call->code == CALL_WRITE || call->code == CALL_WRITE_MESSAGE;
    if (call->code == CALL_READ || call->code == CALL_WRITE) {
        io_uring_prep_rw(writes ? IORING_OP_WRITE : IORING_OP_READ, entry, fd, call->data,
                         (unsigned)call->size, (uint64_t)call->offset);
        int index = pro__uring_buffer_index(self, call->data, call->size);
        if (index >= 0) {
            entry->opcode = writes ? IORING_OP_WRITE_FIXED : IORING_OP_READ_FIXED;
            entry->buf_index = (uint16_t)index;
        }
    } else {
        const os_message *message = call->data;
        io_uring_prep_rw(writes ? IORING_OP_WRITEV : IORING_OP_READV, entry, fd, message->pieces,
                         (unsigned)message->count, (uint64_t)call->offset);
    }
    if (writes && call->descriptor->type == PRO_HANDLE_PIPE)
        entry->rw_flags = LINUX_RWF_NOSIGNAL;
    if (call->descriptor->type != PRO_HANDLE_FILE)
        return;
    entry->rw_flags = linux_rw_flags(posix_transfer_flags(call));
    /* Where a buffered write can be made inside the submission, as on XFS, its sync would be too.
     */
    if (call->size > CALL_INLINE_SIZE_MAX ||
        (writes && posix_write_syncs(call) && !os_is_direct(call->descriptor)))
        entry->flags |= IOSQE_ASYNC;
}

static void prepare_call(const uring *self, struct io_uring_sqe *entry, const os_call *call) {
    int fd = posix_directory_fd(call->descriptor);
    const pro_address *address = call->data;
    os_open *open = call->data;
    switch (call->code) {
    case CALL_ACCEPT:
        io_uring_prep_accept(entry, fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        break;
    case CALL_CONNECT:
        io_uring_prep_connect(entry, fd, (const struct sockaddr *)address->native, address->size);
        break;
    case CALL_OPEN:
        io_uring_prep_openat2(entry, fd, open->path, pro__linux_open_how(open));
        break;
    case CALL_SYNC:
        io_uring_prep_fsync(entry, fd, call->flags & CALL_DATA_ONLY ? IORING_FSYNC_DATASYNC : 0);
        break;
    default:
        if (os_is_socket(call->descriptor))
            prepare_socket_transfer(entry, call, 0);
        else
            prepare_file_transfer(self, entry, call);
    }
}

void pro__uring_prepare(const uring *self, struct io_uring_sqe *entry, backend_call *call) {
    if (call->entry == ENTRY_CALL)
        prepare_call(self, entry, &call->os);
    else if (call->entry == ENTRY_SEND || call->entry == ENTRY_RECEIVE)
        prepare_socket_transfer(entry, &call->os, uring_stream_flags(call));
    else
        io_uring_prep_poll_add(entry, (int)call->os.descriptor->fd,
                               os_events_to_poll(os_call_interest(&call->os)));
    if (call->entry == ENTRY_POLL_FOR_CHANGE)
        entry->len = IORING_POLL_ADD_MULTI;
    io_uring_sqe_set_data(entry, call);
}
