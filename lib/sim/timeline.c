/* Recording events. timeline_output.c writes them. */
#include "os/path.h"
#include "os/socket.h"
#include "sim/host/thread.h"
#include "sim/world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    TEXT_SIZE = 400
};

static void digest(pro_sim *sim, uint64_t value) {
    sim->timeline.digest = mix_bits((sim->timeline.digest + UINT64_C(0x9e3779b97f4a7c15)) ^ value);
}

void pro__sim_digest_bytes(pro_sim *sim, const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t hash = size;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= size; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        word = __builtin_bswap64(word);
#endif
        hash = ((hash << 29 | hash >> 35) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    }
    for (; at < size; at++)
        hash = (hash ^ bytes[at]) * UINT64_C(0x100000001b3);
    digest(sim, hash);
}

static void drop_oldest(timeline *self) {
    timeline_entry *oldest = CONTAINER_OF(list_pop(&self->entries), timeline_entry, link);
    self->count--;
    self->dropped++;
    if (oldest->kind == NOTE_FAULT)
        list_append(&self->faults, &oldest->link);
    else
        free(oldest);
}

static void keep(pro_sim *sim, timeline_entry fields, const char *text) {
    timeline *self = &sim->timeline;
    if (self->stop_at && self->dropped + self->count >= self->stop_at)
        return;
    size_t size = strlen(text) + 1;
    timeline_entry *entry = pro__sim_allocate(sizeof *entry + size);
    *entry = fields;
    entry->ended = sim->now;
    memcpy(entry->text, text, size);
    list_append(sim->options.timeline ? &self->entries : &self->faults, &entry->link);
    if (sim->options.timeline && ++self->count > TIMELINE_ENTRIES_MAX)
        drop_oldest(self);
}

static void digest_event(pro_sim *sim, const pro_sim_host *host, uint64_t what) {
    digest(sim, (uint64_t)sim->now ^ (host ? host->index + 1 : 0) << 48);
    digest(sim, what);
    if (sim->timeline.keep_digests)
        ARRAY_PUSH(sim->timeline.digests, sim->timeline.digest);
}

static void note_text(pro_sim *sim, const pro_sim_host *host, note_kind kind, const char *text) {
    pro__sim_digest_bytes(sim, text, strlen(text));
    digest_event(sim, host, kind);
    if (sim->options.timeline || kind == NOTE_FAULT)
        keep(sim, (timeline_entry){.host = host, .kind = kind, .began = sim->now}, text);
}

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (void)vsnprintf(text, sizeof(text), format, arguments);                                    \
        va_end(arguments);                                                                         \
    } while (false)

void pro__sim_note(pro_sim *sim, const pro_sim_host *host, note_kind kind, const char *format,
                   ...) {
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    note_text(sim, host, kind, text);
}

void pro_sim_log(pro_sim *sim, const char *format, ...) {
    if (!sim || !format)
        return;
    char text[TEXT_SIZE];
    FORMAT_INTO(text, format);
    note_text(sim, pro__sim_current_host(), NOTE_EVENT, text);
}

int pro__sim_print(pro_text_fn *sink, void *arg, const char *format, ...) {
    char text[2048];
    FORMAT_INTO(text, format);
    return sink(text, strlen(text), arg);
}

/* NULL for a call that is only the library's own bookkeeping. */
static const char *name_of(const os_call *call) {
    static const char *const names[UINT8_MAX + 1] = {[CALL_READ] = "read",
                                                     [CALL_WRITE] = "write",
                                                     [CALL_READ_MESSAGE] = "read",
                                                     [CALL_WRITE_MESSAGE] = "write",
                                                     [CALL_READ_DESCRIPTORS] = "read",
                                                     [CALL_WRITE_DESCRIPTORS] = "write",
                                                     [CALL_ACCEPT] = "accept",
                                                     [CALL_CONNECT] = "connect",
                                                     [CALL_POLL] = "poll",
                                                     [CALL_OPEN] = "open",
                                                     [CALL_SYNC] = "sync",
                                                     [CALL_STAT] = "stat",
                                                     [CALL_SET_ATTRIBUTES] = "set_attributes",
                                                     [CALL_MAKE_DIRECTORY] = "make_directory",
                                                     [CALL_MAKE_SPECIAL] = "make_special",
                                                     [CALL_UNLINK] = "unlink",
                                                     [CALL_REMOVE_DIRECTORY] = "remove_directory",
                                                     [CALL_RENAME] = "rename",
                                                     [CALL_LINK] = "link",
                                                     [CALL_SYMLINK] = "symlink",
                                                     [CALL_READ_LINK] = "read_link",
                                                     [CALL_SYNC_DIRECTORY] = "sync_directory",
                                                     [CALL_OPEN_DIRECTORY] = "list",
                                                     [CALL_CHANGE_SPACE] = "change_space",
                                                     [CALL_TRUNCATE] = "truncate",
                                                     [CALL_FIND_DATA] = "find_data",
                                                     [CALL_LOCK] = "lock",
                                                     [CALL_LOCK_RANGE] = "lock_range",
                                                     [CALL_LINK_OPEN] = "link",
                                                     [CALL_GET_XATTR] = "get_xattr",
                                                     [CALL_SET_XATTR] = "set_xattr",
                                                     [CALL_LIST_XATTRS] = "list_xattrs",
                                                     [CALL_REMOVE_XATTR] = "remove_xattr",
                                                     [CALL_UNLOCK] = "unlock",
                                                     [CALL_CLOSE] = "close",
                                                     [CALL_LISTEN] = "listen",
                                                     [CALL_SHUTDOWN] = "shutdown",
                                                     [CALL_START_CHILD] = "start_child"};
    return names[call->code];
}

static const os_descriptor *subject_of(const os_call *call) {
    return os_call_has_file_args(call) ? ((const os_file_args *)call->data)->place.descriptor
                                       : call->descriptor;
}

static void describe_arguments(const os_call *call, char text[TEXT_SIZE]) {
    char address[PRO_ADDRESS_TEXT_SIZE];
    const os_file_args *args = call->data;
    text[0] = '\0';
    if (call->code <= CALL_SEND_FILE && call->offset != CALL_NO_OFFSET)
        (void)snprintf(text, TEXT_SIZE, " at %" PRId64, call->offset);
    else if (call->code == CALL_OPEN)
        (void)snprintf(text, TEXT_SIZE, " %s", ((const os_open *)call->data)->path);
    else if (call->code == CALL_CONNECT || call->code == CALL_LISTEN)
        (void)snprintf(text, TEXT_SIZE, " %s", pro_address_format(call->data, address));
    else if (call->code == CALL_TRUNCATE)
        (void)snprintf(text, TEXT_SIZE, " to %" PRIu64, args->size);
    else if (os_call_has_file_args(call) && args->place.path)
        (void)snprintf(text, TEXT_SIZE, " %s%s%s", args->place.path, args->other.path ? " to " : "",
                       args->other.path ? args->other.path : "");
}

static void digest_paths(pro_sim *sim, const os_call *call) {
    const char *paths[2] = {0};
    if (call->code == CALL_OPEN) {
        paths[0] = ((const os_open *)call->data)->path;
    } else if (os_call_has_file_args(call)) {
        paths[0] = ((const os_file_args *)call->data)->place.path;
        paths[1] = ((const os_file_args *)call->data)->other.path;
    }
    for (size_t i = 0; i < 2; i++)
        if (paths[i])
            pro__sim_digest_bytes(sim, paths[i], strlen(paths[i]));
}

void pro__sim_note_call(pro_sim_host *host, const os_call *call, pro_time began, int64_t outcome) {
    pro_sim *sim = host->sim;
    const char *name = name_of(call);
    if (!name)
        return;
    sim->calls++;
    if (outcome < 0) /* errno values differ between systems */
        outcome = pro_error_from_native((int)-outcome);
    const os_descriptor *subject = subject_of(call);
    pro_fd fd = subject ? subject->fd : -1;
    if (call->code > CALL_SEND_FILE)
        digest_paths(sim, call);
    else if (call->offset != CALL_NO_OFFSET)
        digest(sim, (uint64_t)call->offset);
    digest_event(sim, host, (uint64_t)outcome ^ (uint64_t)fd << 32 ^ (uint64_t)name[0] << 56);
    if (!sim->options.timeline)
        return;
    char text[TEXT_SIZE];
    describe_arguments(call, text);
    keep(sim,
         (timeline_entry){.host = host,
                          .kind = NOTE_CALL,
                          .began = began,
                          .name = name,
                          .fd = fd,
                          .outcome = outcome},
         text);
}

void pro__sim_timeline_free(timeline *self) {
    for (list_link *link; (link = list_pop(&self->entries)) || (link = list_pop(&self->faults));)
        free(CONTAINER_OF(link, timeline_entry, link));
    free(self->digests.items);
}
