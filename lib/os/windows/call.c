/* Making an os_call: on a socket here, and on anything else on a worker. */
#include "os/file.h"
#include "os/socket.h"
#include "os/windows/win32.h"

enum {
    /* Winsock copies all of a send if it has any room at all, so this is what bounds its queue. */
    SEND_SIZE_MAX = 256 << 10,
    /* Of a stream's pieces. A datagram needs all of its own. */
    PIECES_PER_CALL = 64
};

const pro_iovec *pro__win32_pieces(const os_call *call, pro_iovec *single, size_t *count) {
    const os_message *message = call->data;
    *count = 1;
    switch (call->code) {
    case CALL_READ_MESSAGE:
    case CALL_WRITE_MESSAGE:
        *count = message->count;
        return message->pieces;
    default:
        *single = (pro_iovec){call->data, call->size};
        return single;
    }
}

/* The transfer has stored it. */
void pro__os_message_received(os_message *message) {
    (void)message;
}

static pro_address *address_of(const os_call *call) {
    bool is_message = call->code == CALL_READ_MESSAGE || call->code == CALL_WRITE_MESSAGE;
    return is_message ? ((os_message *)call->data)->address : NULL;
}

static int64_t send_buffers(const os_call *call, WSABUF *buffers, DWORD count) {
    const pro_address *to = address_of(call);
    DWORD sent;
    int error = os_socket_status(WSASendTo((SOCKET)call->descriptor->fd, buffers, count, &sent, 0,
                                           to ? (const struct sockaddr *)to->native : NULL,
                                           to ? (int)to->size : 0, NULL, NULL));
    return error ? error : (int64_t)sent;
}

static int64_t receive_buffers(const os_call *call, WSABUF *buffers, DWORD count, size_t room) {
    pro_address *from = address_of(call);
    int from_size = sizeof from->native;
    DWORD received;
    int error = os_socket_status(WSARecvFrom(
        (SOCKET)call->descriptor->fd, buffers, count, &received, &(DWORD){0},
        from ? (struct sockaddr *)from->native : NULL, from ? &from_size : NULL, NULL, NULL));
    if (error && error != -EMSGSIZE)
        return error;
    if (from)
        from->size = (uint32_t)from_size;
    return error ? (int64_t)room + 1 : (int64_t)received; /* more than fits: it was cut short */
}

static int64_t move_pieces(const os_call *call, const pro_iovec *pieces, size_t count,
                           WSABUF *buffers) {
    bool writes = os_call_writes(call);
    size_t most = writes ? SEND_SIZE_MAX : CALL_SIZE_MAX;
    size_t total = 0;
    DWORD used = 0;
    for (; used < count && total < most; used++) {
        size_t size = pieces[used].size < most - total ? pieces[used].size : most - total;
        buffers[used] = (WSABUF){(ULONG)size, pieces[used].data};
        total += size;
    }
    if (!used)
        buffers[used++] = (WSABUF){0};
    return writes ? send_buffers(call, buffers, used) : receive_buffers(call, buffers, used, total);
}

static int64_t transfer_stream(const os_call *call) {
    const os_descriptor *socket = call->descriptor;
    bool is_pipe = socket->type == PRO_HANDLE_PIPE;
    if (is_pipe && os_call_writes(call) != !!(socket->traits & TRAIT_PIPE_WRITER))
        return -EBADF;
    pro_iovec single;
    size_t count;
    const pro_iovec *pieces = pro__win32_pieces(call, &single, &count);
    WSABUF buffers[PIECES_PER_CALL];
    int64_t outcome =
        move_pieces(call, pieces, count < PIECES_PER_CALL ? count : PIECES_PER_CALL, buffers);
    if (outcome != -ECONNABORTED && outcome != -ECONNRESET)
        return outcome;
    /* "Aborted" is what follows a write to a peer that had closed. */
    return os_call_writes(call) && (is_pipe || outcome == -ECONNABORTED) ? -EPIPE : -ECONNRESET;
}

/* Of a pro_datagram_info, only the peer and the segments of a send are supported. */
static int64_t transfer_datagram(const os_call *call) {
    pro_iovec single;
    size_t count;
    const pro_iovec *pieces = pro__win32_pieces(call, &single, &count);
    const os_message *message = call->data;
    pro_datagram_info *info = call->flags & CALL_WITH_CONTROL ? message->control->info : NULL;
    if (info && !os_call_writes(call)) {
        *info = (pro_datagram_info){0};
    } else if (info && (info->local.size || info->traffic_class || info->interface_index)) {
        return -EOPNOTSUPP;
    } else if (info && os_is_segmented(message)) {
        single = (pro_iovec){pieces->data, info->segment_size};
        pieces = &single;
    }
    WSABUF buffers[PRO_IOVEC_MAX];
    int64_t outcome = move_pieces(call, pieces, count, buffers);
    if (outcome != -ECONNRESET)
        return outcome;
    /* An earlier datagram found its port closed. That concerns only a connected socket. */
    struct sockaddr_storage peer;
    bool connected =
        !getpeername((SOCKET)call->descriptor->fd, (struct sockaddr *)&peer, &(int){sizeof peer});
    return connected ? -ECONNREFUSED : -EINTR;
}

static int64_t accept_one(const os_call *call) {
    SOCKET accepted = accept((SOCKET)call->descriptor->fd, NULL, NULL);
    if (accepted == INVALID_SOCKET)
        return WSAGetLastError() == WSAECONNRESET ? -ECONNABORTED : win32_last_error();
    /* It has its listener's mode, and an adopted one may block or be inheritable. */
    if (!(call->descriptor->traits & TRAIT_NONBLOCKING))
        pro__win32_set_blocking((pro_fd)accepted, false);
    SetHandleInformation((HANDLE)accepted, HANDLE_FLAG_INHERIT, 0);
    return (int64_t)accepted;
}

/* Only a group's listener can get here: there are no children and no Unix sockets to pass to. */
pro_fd pro__os_duplicate(const os_descriptor *original, unsigned lowest) {
    (void)lowest;
    if (original->type != PRO_HANDLE_LISTENER)
        return -EOPNOTSUPP;
    WSAPROTOCOL_INFOW protocol;
    if (WSADuplicateSocketW((SOCKET)original->fd, GetCurrentProcessId(), &protocol))
        return win32_last_error();
    SOCKET copy = WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &protocol,
                             0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (copy == INVALID_SOCKET)
        return win32_last_error();
    if (original->traits & TRAIT_NONBLOCKING)
        pro__win32_set_blocking((pro_fd)copy, false);
    return (pro_fd)copy;
}

static int64_t call_on_socket(const os_call *call) {
    if (call->code == CALL_ACCEPT)
        return accept_one(call);
    return call->descriptor->type == PRO_HANDLE_DATAGRAM_SOCKET ? transfer_datagram(call)
                                                                : transfer_stream(call);
}

/* Winsock warns against calling connect again to learn how the first call went. */
static int64_t try_connect(const os_call *call, bool seen_ready) {
    SOCKET fd = (SOCKET)call->descriptor->fd;
    const pro_address *address = call->data;
    if (!seen_ready)
        return os_socket_status(
            connect(fd, (const struct sockaddr *)address->native, (int)address->size));
    int code = 0;
    if (getsockopt(fd, SOL_SOCKET, SO_ERROR, (char *)&code, &(int){sizeof code}))
        return win32_last_error();
    return code ? pro__win32_error((DWORD)code) : 0;
}

int64_t pro__os_try(os_call *call, bool seen_ready) {
    if (call->code == CALL_CONNECT)
        return try_connect(call, seen_ready);
    if (call->code >= CALL_OPEN || !win32_is_socket(call->descriptor))
        return CALL_OFFLOAD;
    if (call->descriptor->traits & TRAIT_NONBLOCKING)
        return call_on_socket(call);
    /* There is no MSG_DONTWAIT. The long wait at least happens where it can be cancelled. */
    return seen_ready ? CALL_OFFLOAD : CALL_UNSURE;
}

int64_t pro__os_perform_io(const os_call *call) {
    if (call->code == CALL_OPEN)
        return pro__win32_open(call);
    if (call->code == CALL_SYNC)
        return pro__win32_sync(call->descriptor);
    return win32_is_socket(call->descriptor) ? call_on_socket(call) : pro__win32_transfer(call);
}

/* TransmitFile cannot be told not to wait, and desktop editions run only two at a time. */
bool pro__os_can_send_file(const os_descriptor *to, const os_descriptor *file) {
    (void)to, (void)file;
    return false;
}
