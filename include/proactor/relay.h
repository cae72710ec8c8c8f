/* Moving a stream from one handle to another, as a proxy does.
 *
 * Each direction holds at most one read's worth of data, and reads no more until that is written,
 * so a slow reader slows the sender. It uses a pool buffer while the pool is less than half full,
 * and otherwise a private 4 KiB buffer, so relays cannot fill the pool. On Linux, bulk data between
 * plain sockets is spliced through a pipe, 256 KiB at a time; a loop has at most 32 such pipes.
 *
 * The handles may be of any stream type, layered ones included. The caller keeps its references,
 * and both stay open.
 *
 * Closing either handle cancels the request. An idle timeout on either (handle.h) ends it once no
 * byte has moved in any direction for that long.
 */
#ifndef PROACTOR_RELAY_H
#define PROACTOR_RELAY_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef struct pro_relay_totals {
    uint64_t to_first; /* bytes written to each handle */
    uint64_t to_second;
    uint64_t dropped; /* read but not written, because the relay failed or was cancelled */
    uint64_t reserved[5];
} pro_relay_totals;

/* Writes to each handle what is read from the other. When one handle reaches the end of its stream,
 * the relay half-closes the other, and the opposite direction continues. It succeeds once both have
 * ended, and `bytes` is what was written to both. `totals`, unless NULL, is zeroed on submission
 * and kept up to date.
 *
 * The first error is the result, and ends both directions with no half-close, so that a peer cannot
 * mistake a broken stream for a complete one. But if a peer merely stopped reading (PRO_EPIPE,
 * PRO_ECONNRESET or PRO_ENOTCONN from a write), what it had sent is passed on first. */
PRO_API pro_request pro_relay(pro_handle *first, pro_handle *second, pro_relay_totals *totals);

/* One direction of pro_relay. It skips the half-close if `to` does not support one, as with a file
 * or pipe. */
PRO_API pro_request pro_forward(pro_handle *from, pro_handle *to);

PRO_END_DECLS

#endif
