/* Reading and writing files, pipes and consoles, on a worker.
 *
 * The library opens files for overlapped I/O, because Windows runs the calls on any other one at a
 * time and lets each of them move the position. A stream's position is then moved here. */
#include "os/windows/win32.h"

enum {
    /* How long a read waits for data before it gives EINTR, which lets a cancel take effect. */
    PATIENCE_MS = 50,
    HUNDRED_NANOSECONDS_PER_MS = 10000,
    /* A write cannot be broken off without losing its count, so a cancel waits for this much. */
    STREAM_WRITE_MAX = 64 << 10
};

#define AT_END INT64_C(-1)

typedef struct transfer {
    HANDLE handle;
    OVERLAPPED overlapped;
    bool writes;
    bool keeps_position; /* the system does, and is given no offset */
} transfer;

static int64_t move(transfer *self, pro_iovec piece, int64_t offset) {
    OVERLAPPED *overlapped = self->keeps_position ? NULL : &self->overlapped;
    self->overlapped.Offset = (DWORD)offset;
    self->overlapped.OffsetHigh = (DWORD)((uint64_t)offset >> 32);
    DWORD size = (DWORD)(piece.size < CALL_SIZE_MAX ? piece.size : CALL_SIZE_MAX);
    DWORD moved = 0;
    BOOL succeeded = self->writes ? WriteFile(self->handle, piece.data, size, &moved, overlapped)
                                  : ReadFile(self->handle, piece.data, size, &moved, overlapped);
    if (!succeeded && GetLastError() == ERROR_IO_PENDING)
        succeeded = GetOverlappedResult(self->handle, &self->overlapped, &moved, TRUE);
    DWORD code = GetLastError();
    if (succeeded || code == ERROR_MORE_DATA) /* of a message, whose rest the next read gets */
        return moved;
    if (!self->writes && (code == ERROR_HANDLE_EOF || code == ERROR_BROKEN_PIPE))
        return 0;
    return code == ERROR_ACCESS_DENIED ? -EBADF : pro__win32_error(code);
}

/* Stops at the first short one. An error after some progress is left for the next call to meet. */
static int64_t move_all(transfer *self, const pro_iovec *pieces, size_t count, int64_t offset) {
    int64_t done = 0;
    for (size_t i = 0; i < count; i++) {
        if (!pieces[i].size)
            continue;
        int64_t moved = move(self, pieces[i], offset == AT_END ? AT_END : offset + done);
        if (moved < 0)
            return done ? done : moved;
        done += moved;
        if ((size_t)moved < pieces[i].size)
            break;
    }
    return done;
}

static int64_t seek(HANDLE file, int64_t distance, DWORD from) {
    LARGE_INTEGER now;
    return SetFilePointerEx(file, (LARGE_INTEGER){.QuadPart = distance}, &now, from)
               ? now.QuadPart
               : win32_last_error();
}

static int64_t transfer_file(transfer *self, const os_call *call, const pro_iovec *pieces,
                             size_t count) {
    bool streams = call->offset == CALL_NO_OFFSET;
    bool synchronous = call->descriptor->traits & TRAIT_SYNCHRONOUS;
    if (self->writes && call->descriptor->appends)
        return move_all(self, pieces, count, AT_END);
    self->keeps_position = streams && synchronous;
    if (streams == synchronous)
        return move_all(self, pieces, count, streams ? 0 : call->offset);

    int64_t position = seek(self->handle, 0, FILE_CURRENT);
    if (position < 0)
        return position;
    int64_t moved = move_all(self, pieces, count, streams ? position : call->offset);
    seek(self->handle, streams && moved > 0 ? position + moved : position, FILE_BEGIN);
    return moved;
}

static void CALLBACK break_off(PTP_CALLBACK_INSTANCE instance, void *arg, PTP_TIMER timer) {
    (void)instance, (void)timer;
    transfer *self = arg;
    CancelIoEx(self->handle, &self->overlapped);
}

/* A read that is broken off has taken nothing. The timer repeats, in case it beat the read. */
static int64_t read_pipe(transfer *self, pro_iovec piece) {
    PTP_TIMER timer = CreateThreadpoolTimer(break_off, self, NULL);
    if (!timer)
        return win32_last_error();
    FILETIME from_now = {(DWORD)(-PATIENCE_MS * HUNDRED_NANOSECONDS_PER_MS), MAXDWORD};
    SetThreadpoolTimer(timer, &from_now, PATIENCE_MS, 0);
    int64_t outcome = move(self, piece, 0);
    /* The end comes as a failure. A read that succeeds with nothing has met an empty write. */
    bool empty = outcome == 0 && self->overlapped.Internal == 0;
    SetThreadpoolTimer(timer, NULL, 0, 0);
    WaitForThreadpoolTimerCallbacks(timer, TRUE);
    CloseThreadpoolTimer(timer);
    return empty ? -EINTR : outcome;
}

/* Breaking off a console's read would lose a half-typed line, so none starts before a key is down.
 * The other events would be skipped by the read too. */
static int64_t read_console(transfer *self, pro_iovec piece) {
    INPUT_RECORD next;
    DWORD count;
    while (PeekConsoleInputW(self->handle, &next, 1, &count)) {
        if (count && next.EventType == KEY_EVENT && next.Event.KeyEvent.bKeyDown)
            break;
        if (count)
            ReadConsoleInputW(self->handle, &next, 1, &count);
        else if (WaitForSingleObject(self->handle, PATIENCE_MS) != WAIT_OBJECT_0)
            return -EINTR;
    }
    SetLastError(0);
    int64_t outcome = move(self, piece, 0);
    return outcome == 0 && GetLastError() == ERROR_OPERATION_ABORTED ? -EINTR : outcome; /* ^C */
}

static int64_t transfer_stream(transfer *self, const os_descriptor *stream, pro_iovec piece) {
    if (self->writes && piece.size > STREAM_WRITE_MAX)
        piece.size = STREAM_WRITE_MAX;
    if (self->writes || stream->type == PRO_HANDLE_OTHER)
        return move(self, piece, 0);
    return stream->type == PRO_HANDLE_PIPE ? read_pipe(self, piece) : read_console(self, piece);
}

int64_t pro__win32_transfer(const os_call *call) {
    const os_descriptor *descriptor = call->descriptor;
    if (descriptor->type == PRO_HANDLE_DIRECTORY)
        return -EISDIR;
    if (os_call_write_flags(call))
        return -EOPNOTSUPP;
    HANDLE event = CreateEventW(NULL, TRUE, FALSE, NULL);
    if (!event)
        return win32_last_error();
    /* The low bit keeps the completion from a port that the handle's owner may have tied it to. */
    transfer self = {.handle = win32_handle(descriptor),
                     .overlapped.hEvent = (HANDLE)((uintptr_t)event | 1),
                     .writes = os_call_writes(call),
                     .keeps_position = descriptor->type == PRO_HANDLE_TERMINAL};
    pro_iovec single;
    size_t count;
    const pro_iovec *pieces = pro__win32_pieces(call, &single, &count);
    int64_t outcome = descriptor->type == PRO_HANDLE_FILE
                          ? transfer_file(&self, call, pieces, count)
                          : transfer_stream(&self, descriptor, pieces[0]);
    CloseHandle(event);
    return outcome;
}
