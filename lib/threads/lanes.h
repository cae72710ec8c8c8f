/* Keeping the calls that are stuck on one device from holding up those of another.
 *
 * A lane is a set of threads that blocking calls share: a worker_set, or the kernel's workers
 * behind io_uring. Normally every call uses the first worker lane or the ring, and nobody asks
 * which device it is for. When a lane's calls stop returning, the lane is stalled, and is left to
 * the device that holds most of it. Other devices' calls then move to the next lane. */
#ifndef PROACTOR_THREADS_LANES_H
#define PROACTOR_THREADS_LANES_H

#include "core/call.h"
#include "threads/workers.h"

enum {
    WORKER_LANES = 8,
    STUCK_CHECKS = 3 /* a call that this many checks have seen under way is stuck */
};

/* The os_device_tags of a call. They differ only for a copy. */
typedef struct device_pair {
    uint16_t tags[2];
} device_pair;

typedef struct lane {
    list calls; /* of lane_calls, oldest first, so those that have a thread lead */
    size_t count;
    worker_set *workers; /* NULL for the ring, and until a spare lane is first used */
    bool suspected;      /* it is stuck, but the devices of its calls are still being found */
    bool stalled;
    bool has_owner;
    device_pair owner;
} lane;

typedef struct lane_call {
    call_tracker tracker;
    op *op;
    lane *lane; /* or NULL */
    list_link link;
    device_pair devices;
    bool has_devices;
    bool recalled; /* from the ring, by a cancel that the op did not ask for */
    uint8_t checks;
} lane_call;

/* How far devices.c has got with a call's paths. */
typedef struct device_search {
    uint8_t side; /* the index of the tag that is being found */
    bool has_base;
    size_t length; /* of the part of the path whose device is known */
    uint64_t key;  /* a hash of that part */
    list *waits_in;
    list_link link;
    struct probe *probe; /* that it leads. The op cannot end before this does. */
} device_search;

typedef struct worker_call {
    lane_call base;
    pro_job job;
    int64_t outcome;
    bool has_outcome;
    device_search search;
} worker_call;

typedef struct loop_lanes {
    pro_loop *loop;
    lane ring;
    lane workers[WORKER_LANES];
    unsigned stalled; /* how many of `workers` */
    wheel_timer check;
    struct prober *prober; /* NULL until a path's device is first needed */
} loop_lanes;

static inline void lane_add(lane *self, lane_call *call) {
    call->lane = self;
    call->checks = 0;
    list_append(&self->calls, &call->link);
    self->count++;
}

static inline void lane_remove(lane_call *call) {
    list_remove(&call->lane->calls, &call->link);
    call->lane->count--;
    call->lane = NULL;
}

static inline bool pair_includes(device_pair pair, uint16_t tag) {
    return pair.tags[0] == tag || pair.tags[1] == tag;
}

/* A stuck copy does not show which of its devices is at fault, so it claims only its like. */
static inline bool lane_is_for(const lane *self, const lane_call *call) {
    return self->has_owner && call->has_devices &&
           pair_includes(call->devices, self->owner.tags[0]) &&
           pair_includes(call->devices, self->owner.tags[1]);
}

/* stalls.c: noticing that a lane has stalled or recovered. */
void pro__lanes_init(loop_lanes *lanes, pro_loop *loop, worker_set *first);
void pro__lanes_destroy(loop_lanes *lanes);
void pro__lanes_arm_check(loop_lanes *lanes);

static inline void lanes_check_soon(loop_lanes *lanes) {
    if (!wheel_is_armed(&lanes->check))
        pro__lanes_arm_check(lanes);
}

/* The counters of all worker lanes together. */
pro_pool_stats pro__lanes_count(const loop_lanes *lanes);

/* offload.c. Goes on with a call whose search has ended, or that has a new reason to change lanes.
 * It may end the op. */
void pro__offload_reconsider(worker_call *call);

/* ring_calls.c. Takes the calls of other devices than its owner back from the ring. */
void pro__ring_recall(loop_lanes *lanes);

/* devices.c. Finds the call's devices. If false, that takes a probe, after which the call gets
 * pro__offload_reconsider. */
bool pro__devices_find(loop_lanes *lanes, worker_call *call);
/* Ends the call's wait for another call's probe, if it has one. */
void pro__devices_stop_waiting(worker_call *call);
/* Ages the probes, and says whether any needs another check. */
bool pro__devices_check(loop_lanes *lanes);
unsigned pro__devices_threads(const loop_lanes *lanes);
void pro__devices_destroy(loop_lanes *lanes);

#endif
