/* The record of a run: its digest always, and its latest events if it was asked to keep them. */
#ifndef PROACTOR_SIM_TIMELINE_H
#define PROACTOR_SIM_TIMELINE_H

#include "base/list.h"
#include "os/call.h"
#include "sim/base/containers.h"

#include <proactor/sim.h>

#define TIMELINE_ENTRIES_MAX 65536

typedef enum note_kind {
    NOTE_CALL,
    NOTE_EVENT,
    NOTE_FAULT /* kept even without the option */
} note_kind;

typedef struct timeline_entry {
    list_link link;
    const pro_sim_host *host; /* or NULL */
    note_kind kind;
    pro_time began;
    pro_time ended;
    /* Of a call. */
    const char *name;
    pro_fd fd;
    int64_t outcome;
    char text[];
} timeline_entry;

typedef struct timeline {
    uint64_t digest;
    list entries;
    size_t count;
    uint64_t dropped;
    list faults;       /* of those that were dropped, or all without the option */
    uint64_t stop_at;  /* keep no entry after this many, unless it is 0 */
    bool keep_digests; /* after every event, to compare two runs */
    ARRAY(uint64_t) digests;
} timeline;

__attribute__((format(printf, 4, 5))) void pro__sim_note(pro_sim *sim, const pro_sim_host *host,
                                                         note_kind kind, const char *format, ...);
void pro__sim_note_call(pro_sim_host *host, const os_call *call, pro_time began, int64_t outcome);

/* Adds the bytes that a host sent or stored to the digest. */
void pro__sim_digest_bytes(pro_sim *sim, const void *data, size_t size);

/* Writes one line. */
int pro__sim_write_entry(const timeline_entry *entry, pro_text_fn *sink, void *arg);

/* Writes the threads, ops and fibers of every host that is up. */
int pro__sim_write_waits(pro_sim *sim, pro_text_fn *sink, void *arg);

__attribute__((format(printf, 3, 4))) int pro__sim_print(pro_text_fn *sink, void *arg,
                                                         const char *format, ...);

void pro__sim_timeline_free(timeline *self);

#endif
