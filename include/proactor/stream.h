/* Streams. A stream queues the results of a repeating request, up to a limit, so that fibers and
 * futures can take them one at a time. */
#ifndef PROACTOR_STREAM_H
#define PROACTOR_STREAM_H

#include <proactor/request.h>

PRO_BEGIN_DECLS

typedef struct pro_stream pro_stream;

/* Submits `source`, a repeating request, and queues up to `capacity` of its results (0 means 16).
 * A full queue pauses the source. Only a pending pro_next keeps the loop running, not the source.
 * On PRO_EINVAL or PRO_ENOMEM, `source` is discarded and `*stream` is NULL. */
PRO_API int pro_stream_create(pro_loop *loop, pro_request source, size_t capacity,
                              pro_stream **stream);

/* Completes with the oldest result, with `more` unset. After the last, it always gives the error
 * that the source ended with, or PRO_EOF if that was a success. Concurrent calls are served in
 * order. A cancel or deadline ends only this request and loses no result. */
PRO_API pro_request pro_next(pro_stream *stream);

/* How many results are queued. */
PRO_API size_t pro_stream_depth(const pro_stream *stream);

/* Cancels the source. pro_next still gives the queued results, and then the source's final
 * result. */
PRO_API void pro_stream_cancel(pro_stream *stream);

/* Cancels the source, releases the queued results, fails pending pro_next with PRO_ECLOSED and
 * frees the stream. Call it once, before or after the loop is destroyed. NULL is ignored. */
PRO_API void pro_stream_destroy(pro_stream *stream);

/* pro_stream_destroy as a request; use one or the other. It succeeds once the source has ended, so
 * memory that the source borrowed can then be freed. Cancels and deadlines do not affect it. */
PRO_API pro_request pro_stream_finish(pro_stream *stream);

PRO_END_DECLS

#endif
