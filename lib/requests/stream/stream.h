/* What the requests that read and write share. */
#ifndef PROACTOR_REQUESTS_STREAM_STREAM_H
#define PROACTOR_REQUESTS_STREAM_STREAM_H

#include "core/call.h"

/* The argument that a write keeps free for overlap.h. */
enum {
    WRITE_ARG_OVERLAP = 4
};

static inline bool moves_datagrams(const op *self) {
    return handle_type(self->request.handle) == PRO_HANDLE_DATAGRAM_SOCKET;
}

/* Positioned ops are the only reads and writes that need no order. */
static inline bool is_positioned(const op *self) {
    return self->queue == QUEUE_UNORDERED;
}

/* ready.c */
void pro__readiness_check_again(pro_handle *handle);

/* Call it after keeping input with a handle. A poll in the kernel would never hear of that. */
static inline void handle_note_kept_input(pro_handle *handle) {
    if (!list_is_empty(&handle->queues[QUEUE_UNORDERED]))
        pro__readiness_check_again(handle);
}

/* transfer.c. Moves the handle's unread data into `pieces`, adding to the op's `bytes`. True if
 * there was any; a datagram also ends the op. */
bool pro__take_unread(op *self, const pro_iovec *pieces, size_t count);

/* transfer.c. Ends the op with the end of stream or error that its handle has kept, if any. */
bool pro__take_kept_end(op *self);

/* transfer.c. 0 if `file` has offsets, and the range is within those that can exist. */
int pro__check_range(const pro_handle *file, uint64_t offset, uint64_t size);

/* transfer.c. Why `file` takes no more writes, or none at an offset; otherwise 0. */
int pro__check_writable(const os_descriptor *file, bool positioned);

/* transfer.c. The first step of a write. False if it has ended the op instead. */
bool pro__begin_write(op *self);

/* transfer.c. Ends a write with 0, the outcome of a call that failed, or this for PRO_EOF. */
#define WRITE_SOURCE_ENDED 1
void pro__end_write(op *self, int64_t outcome);

/* transfer.c. The `cancel` of a write. */
void pro__cancel_write(pro_op *cancelled);

/* transfer.c. Counts what a read's call moved. True if the op goes on towards `size` bytes. */
bool pro__count_read(op *self, int64_t outcome, size_t size);

/* transfer.c. Ends a read whose call gave no byte. */
void pro__end_empty_read(op *self, int64_t outcome);

/* transfer.c. Ends a read whose one call had room for `size` bytes. */
void pro__end_read(op *self, int64_t outcome, size_t size);

/* transfer.c. Counts what a write's call moved. True if the op goes on towards `size` bytes. */
bool pro__count_written(op *self, int64_t outcome, uint64_t size);

#endif
