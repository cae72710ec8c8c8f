/* Syncs, and writes that include one, that overlap in time on one file.
 *
 * The kernel reports a failed write-back once for each open file, to whichever call asks first. The
 * call whose data was lost may then succeed. So an op that has something to acknowledge waits for
 * those that were running when its call returned, and fails if one that overlapped it did. They
 * still run side by side, and share the file system's commits. Nobody waits for an op while an I/O
 * queue holds it back.
 *
 * `membership` is a spare argument of the op. It is NULL except between joining and ending. */
#ifndef PROACTOR_REQUESTS_STREAM_OVERLAP_H
#define PROACTOR_REQUESTS_STREAM_OVERLAP_H

#include "core/op.h"

/* Ends an op. `failure` is 0, or the outcome of another call that may have been about its data. */
typedef void overlap_end(op *self, int64_t outcome, int failure);

/* Before the op's first call. Gives 0 or PRO_ENOMEM. */
int pro__overlap_join(op *self, pro_handle *file, pro_arg *membership);

/* After a write call of the op failed. It decides what the file will refuse from now on. */
void pro__overlap_write_failed(pro_arg *membership, int64_t outcome);

/* After a sync failed. */
void pro__overlap_sync_failed(pro_arg *membership, int64_t outcome);

/* After the op's last call. It calls `end`: at once, unless the op `acknowledges` any data. */
void pro__overlap_leave(pro_arg *membership, int64_t outcome, bool acknowledges, overlap_end *end);

/* The `set_held_back` of loop_hooks. It ignores an op that has not joined. */
void pro__overlap_set_held_back(op *self, bool held_back);

/* Whether the op waits for others. It is then too late to cancel a write, whose count is in doubt.
 */
bool pro__overlap_is_waiting(const pro_arg *membership);

/* Ends such an op with the outcome -ECANCELED. */
void pro__overlap_stop_waiting(pro_arg *membership);

/* Ends a write whose data may be lost, although its own call did not say so. */
void pro__overlap_fail_write(op *self, int failure);

#endif
