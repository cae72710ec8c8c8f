/* A write-ahead log with group commit, for any number of fibers on one loop.
 *
 *     pro_result result = wal_add(log, data, size);
 *     if (!result.error)
 *         result = wal_commit(log, result.number);
 *
 * Once a write or sync has failed, every record that was not yet durable fails with that error.
 */
#ifndef WAL_LOG_H
#define WAL_LOG_H

#include "replay.h"

typedef struct wal wal;

/* Creates or reopens the log at `path`, locks it and drops a torn tail. A log of version 1 becomes
 * one of version 2. On an error `*log` is NULL. */
pro_result wal_open(const char *path, wal **log, wal_summary *summary);

/* Queues a copy of a record, and gives its `number`. It waits only while the queue is full. More
 * than WAL_RECORD_MAX bytes give PRO_ETOOLONG. That and PRO_ENOMEM fail only this record. */
pro_result wal_add(wal *log, const void *data, size_t size);

/* Succeeds once the records up to `number` are durable. */
pro_result wal_commit(wal *log, uint64_t number);

/* Notes in the file how many records are durable, so that a reader reports their loss even if
 * nothing after them is left. It does not sync. Opening, closing and every 256th commit do it too.
 */
pro_result wal_update_mark(wal *log);

/* The number of the last record that is durable, or 0. */
uint64_t wal_last_durable(const wal *log);

/* Forgets records that were not committed. No fiber may be using the log. NULL is ignored. */
void wal_close(wal *log);

#endif
