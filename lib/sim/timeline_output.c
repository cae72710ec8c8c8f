/* Writing a run's events as text or as a trace, and what still waits at its end. */
#include "inspect/trace.h"
#include "sim/host/backend.h"
#include "sim/host/thread.h"

#include <inttypes.h>
#include <stdio.h>

/* Shows a simulated descriptor by its place in the process's table. */
static int64_t short_fd(int64_t fd) {
    return fd >= SUBSTITUTE_FD_FIRST ? fd - SUBSTITUTE_FD_FIRST : fd;
}

/* A path or a program's output must stay on its line, and give a terminal no commands. */
static const char *printable(const char *text, char *copy, size_t size) {
    size_t used = 0;
    for (; *text && used + 1 < size; text++)
        copy[used++] = (char)((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text);
    copy[used] = '\0';
    return copy;
}

int pro__sim_write_entry(const timeline_entry *entry, pro_text_fn *sink, void *arg) {
    char text[400];
    printable(entry->text, text, sizeof text);
    int error = pro__sim_print(
        sink, arg, "%5" PRId64 ".%06" PRId64 "  %-10s ", entry->ended / PRO_SECOND,
        entry->ended % PRO_SECOND / PRO_MICROSECOND, entry->host ? entry->host->name : "");
    if (error)
        return error;
    if (entry->kind != NOTE_CALL)
        return pro__sim_print(sink, arg, "%s%s\n", entry->kind == NOTE_FAULT ? "FAULT: " : "",
                              text);
    char subject[32] = "";
    if (entry->fd >= 0)
        (void)snprintf(subject, sizeof subject, " fd %" PRId64, short_fd(entry->fd));
    if (entry->outcome < 0)
        return pro__sim_print(sink, arg, "%s%s%s: %s\n", entry->name, subject, text,
                              pro_strerror((int)entry->outcome));
    return pro__sim_print(sink, arg, "%s%s%s = %s%" PRId64 "\n", entry->name, subject, text,
                          entry->outcome >= SUBSTITUTE_FD_FIRST ? "fd " : "",
                          short_fd(entry->outcome));
}

static int write_entries(const list *entries, pro_text_fn *sink, void *arg) {
    int error = 0;
    for (list_link *link = entries->first; link && !error; link = link->next)
        error = pro__sim_write_entry(CONTAINER_OF(link, timeline_entry, link), sink, arg);
    return error;
}

/* The idle workers of a loop would only hide the threads that matter. */
static bool is_worth_showing(const thread *each) {
    return !each->has_ended &&
           !(each->condition && strncmp(each->name, "proactor-", strlen("proactor-")) == 0);
}

static int append_text(const char *text, size_t size, void *queue) {
    pro__sim_queue_append(queue, text, size);
    return 0;
}

/* With the descriptors numbered as in the events. */
static int write_dump(const char *text, pro_text_fn *sink, void *arg) {
    static const char marker[] = " on fd ";
    int error = 0;
    for (const char *found; !error && (found = strstr(text, marker));) {
        char *end;
        int64_t fd = strtoll(found + strlen(marker), &end, 10);
        error = sink(text, (size_t)(found - text) + strlen(marker), arg);
        if (!error && end > found + strlen(marker))
            error = pro__sim_print(sink, arg, "%" PRId64, short_fd(fd));
        text = end;
    }
    return error || !*text ? error : sink(text, strlen(text), arg);
}

static int write_process(process *self, pro_text_fn *sink, void *arg) {
    int error = pro__sim_print(sink, arg, "%s%s:\n", self->host->name,
                               self->host->pauses ? " (paused)" : "");
    for (list_link *link = self->threads.first; link && !error; link = link->next) {
        const thread *each = CONTAINER_OF(link, thread, link);
        if (is_worth_showing(each))
            error = pro__sim_print(sink, arg, "thread %s %s\n", each->name, each->state);
    }
    thread_state state = pro__sim_thread_state_for(self); /* so that ages are on the host's clock */
    state.substitute = NULL;
    state.allocator = NULL;
    byte_queue dump = {0};
    self->host->sim->library->swap_thread_state(&state);
    LIST_FOR_EACH (link, &self->loops) /* one that has closed has nothing to show */
        (void)pro_loop_dump(pro__sim_loop_of(link), append_text, &dump);
    self->host->sim->library->swap_thread_state(&state);
    error = error ? error : write_dump(queue_front(&dump), sink, arg);
    pro__sim_queue_free(&dump);
    return error;
}

int pro__sim_write_waits(pro_sim *sim, pro_text_fn *sink, void *arg) {
    int error = 0;
    for (size_t i = 0; i < sim->hosts.count && !error; i++)
        if (sim->hosts.items[i]->process)
            error = write_process(sim->hosts.items[i]->process, sink, arg);
    return error;
}

int pro_sim_write_timeline(pro_sim *sim, pro_text_fn *sink, void *arg) {
    if (!sim || !sink)
        return PRO_EINVAL;
    if (sim->running)
        return PRO_ENESTED;
    const timeline *events = &sim->timeline;
    int error = write_entries(&events->faults, sink, arg);
    if (!error && events->dropped)
        error = pro__sim_print(sink, arg,
                               "(of the first %" PRIu64 " events, only the faults are kept)\n",
                               events->dropped);
    if (!error)
        error = write_entries(&events->entries, sink, arg);
    return error ? error : pro__sim_write_waits(sim, sink, arg);
}

static size_t track_of(const timeline_entry *entry) {
    return entry->host ? entry->host->index + 1 : 0;
}

static trace_event trace_event_of(const timeline_entry *entry) {
    bool is_call = entry->kind == NOTE_CALL;
    trace_event made = {
        .began = entry->began, .ended = entry->ended, .type = is_call ? TRACE_OP : TRACE_MARK};
    (void)snprintf(made.name, sizeof made.name, "%s%s", is_call ? entry->name : "", entry->text);
    made.op.fd = (pro_fd)short_fd(entry->fd);
    made.op.error = entry->outcome < 0 ? (int)entry->outcome : 0;
    made.op.bytes =
        entry->outcome > 0 && entry->outcome < SUBSTITUTE_FD_FIRST ? (uint64_t)entry->outcome : 0;
    return made;
}

static void *allocate(void *state, size_t size) {
    (void)state;
    return malloc(size);
}

static void release(void *state, void *memory, size_t size) {
    (void)state, (void)size;
    free(memory);
}

static pro_trace *make_track(const char *name, size_t count) {
    pro_trace *trace = pro__sim_allocate(sizeof *trace + (count + 1) * sizeof(trace_event));
    *trace = (pro_trace){.allocator = {allocate, release, NULL}, .capacity = count + 1};
    (void)snprintf(trace->name, sizeof trace->name, "%.31s", name);
    return trace;
}

static void record(pro_trace **tracks, const timeline_entry *entry) {
    pro_trace *track = tracks[track_of(entry)];
    track->events[track->recorded++] = trace_event_of(entry);
}

int pro_sim_write_trace(pro_sim *sim, pro_text_fn *sink, void *arg) {
    if (!sim || !sink)
        return PRO_EINVAL;
    const list *parts[] = {&sim->timeline.faults, &sim->timeline.entries};
    size_t *counts = pro__sim_allocate((sim->hosts.count + 1) * sizeof *counts);
    for (size_t i = 0; i < 2; i++)
        LIST_FOR_EACH (link, parts[i])
            counts[track_of(CONTAINER_OF(link, timeline_entry, link))]++;
    ARRAY(pro_trace *) tracks = {0};
    ARRAY_PUSH(tracks, make_track("world", counts[0]));
    for (size_t i = 0; i < sim->hosts.count; i++)
        ARRAY_PUSH(tracks, make_track(sim->hosts.items[i]->name, counts[i + 1]));
    free(counts);
    for (size_t i = 0; i < 2; i++)
        LIST_FOR_EACH (link, parts[i])
            record(tracks.items, CONTAINER_OF(link, timeline_entry, link));
    int error = pro_trace_write(tracks.items, tracks.count, sink, arg);
    for (size_t i = 0; i < tracks.count; i++)
        pro_trace_destroy(tracks.items[i]);
    free(tracks.items);
    return error;
}
