/* Finding which device a call is for, once a lane has stalled.
 *
 * A handle knows its device. For a path, threads of their own probe one prefix after another with
 * stat. A probe can hang as the call would, so calls that share a prefix share its probe, and only
 * a few probes at a time start from any one device. */
#include "backend/compound.h"
#include "threads/loop_threads.h"

#include <string.h>

/* Mounts, symlinks and the working directory can change. A wrong answer only picks a wrong lane. */
#define CACHE_LIFE PRO_SECOND

enum {
    PROBES = 16,
    PROBES_PER_DEVICE = 4,
    CACHE_SIZE = 256
};

typedef struct probe {
    pro_job job;
    loop_lanes *lanes;
    worker_call *leader; /* NULL while the probe is free */
    os_descriptor *directory;
    char *path;
    size_t length; /* of the prefix that `path` stands for */
    uint64_t key;
    uint16_t parent; /* the device of the prefix before */
    uint8_t checks;
    bool found;
    pro_file_info info;
    list sharing; /* calls with the same prefix */
    list behind;  /* calls that wait for a probe to be free */
} probe;

typedef struct prober {
    worker_set workers;
    probe probes[PROBES];
    pro_time cache_expires;
    struct {
        uint64_t key;
        uint16_t tag;
    } directories[CACHE_SIZE];
} prober;

/* Where a call leads */

/* The first `length` bytes of the path are those that the call follows. */
typedef struct route {
    os_place place;
    size_t length;
} route;

static route route_to(os_place place, unsigned open_flags) {
    /* A confined path is not to be trusted, and a probe would follow it anywhere. */
    size_t length = place.path && !(open_flags & PRO_OPEN_BENEATH) ? strlen(place.path) : 0;
    if (open_flags & PRO_OPEN_NO_FOLLOW) {
        while (length && strchr(PATH_SEPARATORS, place.path[length - 1]))
            length--;
        while (length && !strchr(PATH_SEPARATORS, place.path[length - 1]))
            length--;
    }
    return (route){place, length};
}

static bool is_copy(const os_call *call) {
    return call->code == CALL_COPY_FILE || call->code == CALL_COPY_FILES ||
           call->code == CALL_COPY_RANGE;
}

static route route_of(const os_call *call, unsigned side) {
    const os_open *open = call->data;
    const os_file_args *args = call->data;
    switch (call->code) {
    case CALL_SEND_FILE:
        return (route){.place.descriptor = ((const os_file_source *)call->data)->file};
    case CALL_OPEN:
        return route_to((os_place){call->descriptor, open->path}, open->flags);
    case CALL_STAT:
    case CALL_LIST_BATCH:
        return route_to(args->place, args->flags);
    case CALL_SYNC_DIRECTORY:
        return route_to(args->place, 0);
    case CALL_COPY_FILE:
    case CALL_COPY_FILES:
    case CALL_COPY_RANGE:
        return route_to(side ? args->other : args->place, 0);
    default:
        return os_call_has_file_args(call) ? route_to(args->place, PRO_OPEN_NO_FOLLOW)
                                           : (route){.place.descriptor = call->descriptor};
    }
}

static uint64_t hash_more(uint64_t key, const char *text, size_t size) {
    for (size_t i = 0; i < size; i++) /* FNV-1a */
        key = (key ^ (unsigned char)text[i]) * UINT64_C(0x100000001b3);
    return key;
}

/* The next prefix of a path that has to be looked at. */
typedef struct prefix {
    os_descriptor *directory;
    const char *text;
    size_t size;   /* of `text` */
    size_t length; /* in the path, where the base takes up nothing */
    uint64_t key;
} prefix;

static void advance(worker_call *call, size_t length, uint64_t key, uint16_t tag) {
    call->search.has_base = true;
    call->search.length = length;
    call->search.key = key;
    call->base.devices.tags[call->search.side] = tag;
}

/* False at the end of the route. */
static bool next_prefix(worker_call *call, route to, prefix *next) {
    device_search *search = &call->search;
    const char *path = to.place.path;
    os_descriptor *directory = to.place.descriptor;
    if (!search->has_base) {
        bool absolute = to.length && strchr(PATH_SEPARATORS, path[0]);
        if (path && (absolute || !directory)) {
            *next = (prefix){.text = absolute ? "/" : ".", .size = 1, .key = absolute ? 1 : 2};
            return true;
        }
        uint16_t tag = directory ? directory->device : 0;
        uint64_t key = directory ? (uint64_t)directory->fd << 32 | (uint64_t)tag << 8 : 0;
        advance(call, 0, key, tag);
    }
    if (search->length >= to.length)
        return false;
    size_t start = search->length + strspn(path + search->length, PATH_SEPARATORS);
    size_t end = start + strcspn(path + start, PATH_SEPARATORS);
    *next = (prefix){directory, path, end, end,
                     hash_more(search->key, path + search->length, end - search->length)};
    return start < to.length;
}

/* Probes */

static void wait_in(list *calls, worker_call *call) {
    call->search.waits_in = calls;
    list_append(calls, &call->search.link);
}

void pro__devices_stop_waiting(worker_call *call) {
    list_remove(call->search.waits_in, &call->search.link);
    call->search.waits_in = NULL;
}

static worker_call *take_waiter(list *calls) {
    worker_call *call = calls->first ? CONTAINER_OF(calls->first, worker_call, search.link) : NULL;
    if (call)
        pro__devices_stop_waiting(call);
    return call;
}

static void run_probe(pro_job *job) {
    probe *self = CONTAINER_OF(job, probe, job);
    os_file_args args = {.place = {self->directory, self->path}, .data = &self->info};
    self->found = !BACKEND_CALL(self->lanes->loop->backend, CALL_STAT, .data = &args);
}

static void probe_returned(pro_task *task) {
    probe *self = CONTAINER_OF(task, probe, job.done);
    prober *all = self->lanes->prober;
    uint16_t tag = self->found ? os_device_tag(self->info.device) : self->parent;
    if (self->found && self->info.type == PRO_FILE_DIRECTORY) {
        all->directories[self->key % CACHE_SIZE].key = self->key;
        all->directories[self->key % CACHE_SIZE].tag = tag;
    }
    pro_loop_free(self->lanes->loop, self->path, strlen(self->path) + 1);
    lanes_check_soon(self->lanes);

    /* Going on may put this probe to a new use. */
    list answered = {0};
    self->leader->search.probe = NULL;
    for (worker_call *call = self->leader; call; call = take_waiter(&self->sharing)) {
        advance(call, self->length, self->key, tag);
        wait_in(&answered, call);
    }
    self->leader = NULL;
    for (worker_call *call; (call = take_waiter(&answered));)
        pro__offload_reconsider(call);
    for (worker_call *call; !self->leader && (call = take_waiter(&self->behind));)
        pro__offload_reconsider(call);
}

static bool start_probe(loop_lanes *lanes, probe *self, worker_call *call, const prefix *next) {
    self->path = pro_loop_allocate(lanes->loop, next->size + 1);
    if (!self->path)
        return false;
    memcpy(self->path, next->text, next->size);
    self->path[next->size] = '\0';
    self->job =
        (pro_job){.run = run_probe, .done.run = probe_returned, .inbox = lanes->loop->inbox};
    self->lanes = lanes;
    self->directory = next->directory;
    if (pro__workers_submit(&lanes->prober->workers, &self->job)) {
        pro_loop_free(lanes->loop, self->path, next->size + 1);
        return false;
    }
    self->leader = call;
    self->length = next->length;
    self->key = next->key;
    self->parent = call->base.devices.tags[call->search.side];
    self->checks = 0;
    call->search.probe = self;
    lanes_check_soon(lanes);
    return true;
}

/* Has the call lead a probe or wait for one. False if none is likely to become free. */
static bool await_probe(loop_lanes *lanes, worker_call *call, const prefix *next) {
    uint16_t parent = call->base.devices.tags[call->search.side];
    probe *unused = NULL;
    probe *moving = NULL;
    probe *moving_sibling = NULL;
    unsigned siblings = 0;
    for (probe *each = lanes->prober->probes; each < lanes->prober->probes + PROBES; each++) {
        if (!each->leader) {
            /* One with calls behind it goes first, so that they can stay where they are. */
            unused = unused && list_is_empty(&each->behind) ? unused : each;
        } else if (each->key == next->key && each->length == next->length) {
            wait_in(&each->sharing, call);
            return true;
        } else {
            siblings += each->parent == parent;
            moving = each->checks < STUCK_CHECKS ? each : moving;
            moving_sibling = moving == each && each->parent == parent ? each : moving_sibling;
        }
    }
    if (unused && siblings < PROBES_PER_DEVICE)
        return start_probe(lanes, unused, call, next);
    probe *ahead = siblings < PROBES_PER_DEVICE ? moving : moving_sibling;
    if (ahead)
        wait_in(&ahead->behind, call);
    return ahead;
}

static prober *prober_of(loop_lanes *lanes) {
    if (!lanes->prober && (lanes->prober = pro_loop_allocate(lanes->loop, sizeof(prober)))) {
        memset(lanes->prober, 0, sizeof(prober));
        pro__loop_workers_init(lanes->loop, &lanes->prober->workers, "proactor-probe", PROBES);
    }
    prober *self = lanes->prober;
    if (self && loop_clock(lanes->loop) >= self->cache_expires) {
        memset(self->directories, 0, sizeof self->directories);
        self->cache_expires = loop_clock(lanes->loop) + CACHE_LIFE;
    }
    return self;
}

/* False if the call waits. Where it cannot probe, it settles for the last device that it found. */
static bool follow_route(loop_lanes *lanes, worker_call *call, route to) {
    prober *all = NULL;
    for (prefix next; next_prefix(call, to, &next) && (all || (all = prober_of(lanes)));) {
        size_t slot = next.key % CACHE_SIZE;
        if (all->directories[slot].key != next.key)
            return !await_probe(lanes, call, &next);
        advance(call, next.length, next.key, all->directories[slot].tag);
    }
    return true;
}

bool pro__devices_find(loop_lanes *lanes, worker_call *call) {
    const os_call *made = &call->base.op->call.os;
    device_search *search = &call->search;
    if (search->probe || search->waits_in)
        return false;
    while (!call->base.has_devices) {
        if (!follow_route(lanes, call, route_of(made, search->side)))
            return false;
        if (!is_copy(made))
            call->base.devices.tags[1] = call->base.devices.tags[0];
        call->base.has_devices = !is_copy(made) || search->side;
        *search = (device_search){.side = 1};
    }
    return true;
}

bool pro__devices_check(loop_lanes *lanes) {
    bool again = false;
    for (size_t i = 0; lanes->prober && i < PROBES; i++) {
        probe *each = &lanes->prober->probes[i];
        if (!each->leader || each->checks == STUCK_CHECKS)
            continue;
        again = true;
        if (++each->checks == STUCK_CHECKS)
            for (worker_call *call; (call = take_waiter(&each->behind));)
                pro__offload_reconsider(call);
    }
    return again;
}

unsigned pro__devices_threads(const loop_lanes *lanes) {
    return lanes->prober ? lanes->prober->workers.thread_count : 0;
}

void pro__devices_destroy(loop_lanes *lanes) {
    if (lanes->prober)
        pro__workers_destroy(&lanes->prober->workers);
    pro_loop_free(lanes->loop, lanes->prober, sizeof(prober));
}
