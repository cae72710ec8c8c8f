/* The flags of a single write to a file, and what stands in for those that a system lacks. */
#ifndef PROACTOR_REQUESTS_STREAM_WRITE_FLAGS_H
#define PROACTOR_REQUESTS_STREAM_WRITE_FLAGS_H

#include "core/call.h"

#include <proactor/file.h>

/* They are kept in bits 8 to 15 of the request's `flags`. */
enum {
    WRITE_FLAGS_SHIFT = 8,
    WRITE_FLAGS_THAT_SYNC = PRO_WRITE_DURABLE | PRO_WRITE_SYNC
};

static inline unsigned write_flags_of(const op *self) {
    return self->request.flags >> WRITE_FLAGS_SHIFT & UINT8_MAX;
}

/* transfer.c and vectored.c. The class for one of that file's writes once it has flags, or NULL if
 * `kind` is none of them. It is never started by a short cut, or as part of another write. */
const pro_class *pro__flagged_write_class(const pro_class *kind);
const pro_class *pro__flagged_vectored_class(const pro_class *kind);

/* Starts a write with flags, whose call the op has described without them. */
void pro__write_flags_start(op *self);

/* Takes the outcome of a call that failed. True if the call is to be made again, as it now stands.
 * Otherwise the op has ended, or will once the calls that overlap it have. */
bool pro__write_flags_step(op *self, int64_t outcome);

#endif
