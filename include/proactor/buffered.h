/* Reading lines and records, coalescing small writes, and whole files. */
#ifndef PROACTOR_BUFFERED_H
#define PROACTOR_BUFFERED_H

#include <proactor/handle.h>

PRO_BEGIN_DECLS

/* A buffered reader over a handle. Its requests run in the order submitted. A request that fails,
 * is cancelled or times out consumes nothing, so the next one gets its bytes. The reader buffers at
 * most the largest `size` of any request, plus 16 KiB. */
typedef struct pro_reader pro_reader;

/* The reader keeps its own reference to `handle`. On PRO_EINVAL or PRO_ENOMEM, `*reader` is NULL.
 */
PRO_API int pro_reader_create(pro_handle *handle, pro_reader **reader);

/* Fails pending reads with PRO_ECLOSED and frees the reader and its unread bytes. It works before
 * or after the loop is destroyed. NULL is ignored. */
PRO_API void pro_reader_destroy(pro_reader *reader);

/* Completes with the next line in `line`, without its "\n" or "\r\n" and followed by a NUL, and its
 * length as `bytes`. A line of more than `size` - 1 bytes gives PRO_ETOOLONG: read it with more
 * room, or skip it. The last line needs no newline, and PRO_EOF follows it. A truncated line
 * therefore looks complete, so use pro_read_until for a network protocol. */
PRO_API pro_request pro_read_line(pro_reader *reader, char *line, size_t size);

/* Discards the rest of the current line, however long, and counts that in `bytes`, newline
 * included. Unlike a read, it has consumed those bytes even if it fails. */
PRO_API pro_request pro_skip_line(pro_reader *reader);

#define PRO_DELIMITER_MAX 128

/* Copies the bytes before the next `delimiter` into `data`, completes with their count as `bytes`,
 * and consumes the delimiter too. The delimiter has 1 to PRO_DELIMITER_MAX bytes and is copied. A
 * record of more than `size` bytes gives PRO_ETOOLONG. If the input ends first, it gives PRO_EOF
 * and the unfinished record stays readable. */
PRO_API pro_request pro_read_until(pro_reader *reader, const void *delimiter, size_t delimiter_size,
                                   void *data, size_t size);

/* Completes with exactly `size` bytes. If the input ends first, it gives PRO_EOF and the buffered
 * bytes stay readable. */
PRO_API pro_request pro_reader_read_exactly(pro_reader *reader, void *data, size_t size);

/* Completes with 1 to `size` bytes, or with PRO_EOF. A `size` of 0 succeeds at once. */
PRO_API pro_request pro_reader_read(pro_reader *reader, void *data, size_t size);

/* How many bytes were read ahead and not yet consumed. */
PRO_API size_t pro_reader_depth(const pro_reader *reader);

/* Parsing in place: peek at the buffered bytes, consume each complete message, and fill when the
 * rest is incomplete. Every request goes through the loop even if its bytes are buffered, so this
 * is the faster way to read pipelined messages. */

/* Completes once at least `size` bytes are buffered, with their count as `bytes`, and consumes
 * nothing. If the input ends first, it gives PRO_EOF and the buffered bytes stay readable. */
PRO_API pro_request pro_reader_fill(pro_reader *reader, size_t size);

/* Points to the unread bytes, which pro_reader_depth counts. It is never NULL, and no NUL follows
 * them. They stay valid, even after pro_reader_consume, while the reader exists and has no request
 * in flight. */
PRO_API const char *pro_reader_peek(const pro_reader *reader);

/* Drops the first `size` unread bytes. Gives PRO_EINVAL for more than there are, and PRO_EBUSY
 * while a request waits for input. */
PRO_API int pro_reader_consume(pro_reader *reader, size_t size);

/* Gathers small writes and sends them together: in the loop's next turn, or sooner if it fills or
 * is flushed. Its requests run in the order submitted. Once sending has failed, all of them fail
 * with that error. */
typedef struct pro_writer pro_writer;

/* The writer holds at most `capacity` bytes (0 means 16 KiB) and keeps its own reference to
 * `handle`. On PRO_EINVAL or PRO_ENOMEM, `*writer` is NULL. */
PRO_API int pro_writer_create(pro_handle *handle, size_t capacity, pro_writer **writer);

/* Fails waiting requests with PRO_ECLOSED and destroys the writer, before or after the loop is
 * destroyed. Bytes that it has accepted are still sent, and the handle stays open until then. Flush
 * first to learn whether sending succeeds. To drop those bytes instead, for example if the peer has
 * stopped reading, close the handle. NULL is ignored. */
PRO_API void pro_writer_destroy(pro_writer *writer);

/* Completes once the writer has accepted all `size` bytes, and waits for room if necessary. A
 * cancelled write adds none of them. Data larger than the capacity is sent directly from `data`; if
 * that send is cut off, the result has the count so far and later requests fail with
 * PRO_EABORTED. */
PRO_API pro_request pro_writer_write(pro_writer *writer, const void *data, size_t size);

/* Accepts all `size` bytes at once, or none: PRO_EFULL where pro_writer_write would wait. */
PRO_API int pro_writer_try_write(pro_writer *writer, const void *data, size_t size);

/* Completes once everything before it has been written to the handle. A cancel or deadline ends
 * only the wait. */
PRO_API pro_request pro_writer_flush(pro_writer *writer);

/* How many accepted bytes are not yet written. */
PRO_API size_t pro_writer_depth(const pro_writer *writer);

/* Reads `handle` to its end. Completes with a `pointer` to `bytes` bytes and a NUL, which
 * pro_result_release frees, on any thread. More than `limit` bytes (0 means 64 MiB) give
 * PRO_ETOOLONG. After an error or a cancel, the result holds the bytes read so far, so release the
 * result in every case. */
PRO_API pro_request pro_read_to_end(pro_handle *handle, size_t limit);

/* Like pro_read_to_end, for the file at `path`. The file may be a named pipe, or report a wrong
 * size as those under /proc and /sys do. A regular file above the limit is refused without being
 * read. */
PRO_API pro_request pro_read_file(const char *path, size_t limit);

/* Creates or truncates the file at `path`, with permissions 0666 less the umask, writes `data` and
 * closes it. An error comes with the count so far. It is neither atomic nor synced. */
PRO_API pro_request pro_write_file(const char *path, const void *data, size_t size);

PRO_END_DECLS

#endif
