/* Noticing that a lane has stalled or recovered. A timer checks the lanes while calls compete for
 * one or linger in the ring. It counts its own rounds, not time, so a loop that was busy elsewhere
 * blames no device. */
#include "threads/loop_threads.h"

#define CHECK_INTERVAL (25 * PRO_MILLISECOND)

enum {
    SAMPLE_SIZE = 32,
    FEWEST_KERNEL_WORKERS = 4 /* unless it is told a limit, the kernel allows 4 for each CPU */
};

/* What a check found among the calls that can have a thread. */
typedef struct survey {
    size_t stuck;
    bool has_stuck_write;
    bool has_younger;
    size_t sampled;
    lane_call *sample[SAMPLE_SIZE]; /* of the stuck ones */
} survey;

static void take_survey(const lane *self, size_t threads, survey *found) {
    *found = (survey){0};
    for (list_link *link = self->calls.first; link && threads--; link = link->next) {
        lane_call *call = CONTAINER_OF(link, lane_call, link);
        call->checks += call->checks < STUCK_CHECKS;
        if (call->checks < STUCK_CHECKS) {
            found->has_younger = true;
            continue;
        }
        found->stuck++;
        found->has_stuck_write |= !self->workers && os_call_writes(&call->op->call.os);
        if (found->sampled < SAMPLE_SIZE)
            found->sample[found->sampled++] = call;
    }
}

static bool same_pair(device_pair first, device_pair second) {
    return first.tags[0] == second.tags[0] && first.tags[1] == second.tags[1];
}

static bool same_devices(const lane_call *first, const lane_call *second) {
    return first->has_devices == second->has_devices &&
           (!first->has_devices || same_pair(first->devices, second->devices));
}

/* One of the largest group of stuck calls. Those whose devices are unknown form a group too. */
static const lane_call *most_typical(const survey *found) {
    const lane_call *typical = NULL;
    size_t most = 0;
    for (size_t i = 0; i < found->sampled; i++) {
        size_t alike = 0;
        for (size_t j = i; j < found->sampled; j++)
            alike += same_devices(found->sample[i], found->sample[j]);
        if (alike > most) {
            most = alike;
            typical = found->sample[i];
        }
    }
    return typical;
}

/* Leaves the lane to the devices of `typical`. True if that is news. */
static bool mark_stalled(lane *self, const lane_call *typical) {
    bool changed = !self->stalled || self->has_owner != typical->has_devices ||
                   (self->has_owner && !same_pair(self->owner, typical->devices));
    self->stalled = true;
    self->has_owner = typical->has_devices;
    self->owner = typical->devices;
    return changed;
}

/* The kernel runs buffered writes one at a time for each hash of their file, in a table of 64. So a
 * single stuck write can hold up a file on another device. */
static bool check_ring(loop_lanes *lanes) {
    lane *ring = &lanes->ring;
    bool is_capped = lanes->loop->backend->features & PRO_FEATURE_WORKER_CAP;
    size_t threads = is_capped ? lanes->loop->options.file_threads : FEWEST_KERNEL_WORKERS;
    survey found;
    take_survey(ring, threads, &found);
    ring->stalled = found.sampled && (found.has_stuck_write || found.stuck * 2 >= threads);
    lanes->loop->new_file_calls.limit = ring->stalled ? 0 : NEW_FILE_CALLS_MAX;
    if (ring->stalled) {
        /* The others may only be waiting behind the oldest, however many they are. */
        mark_stalled(ring, found.sample[0]);
        pro__ring_recall(lanes);
    }
    return found.has_younger;
}

static void move_other_calls(lane *self) {
    /* A call that cannot get a thread elsewhere comes back to the end. */
    size_t left = self->count;
    LIST_FOR_EACH (link, &self->calls)
        if (left--)
            pro__offload_reconsider(CONTAINER_OF(link, worker_call, base.link));
        else
            break;
}

/* True if the lane needs another check even though no call comes or goes. */
static bool check_workers(loop_lanes *lanes, lane *self) {
    size_t threads = lanes->loop->options.file_threads;
    bool was_stalled = self->stalled;
    bool was_suspected = self->suspected;
    self->suspected = false;
    if (!was_stalled && self->count <= threads)
        return false;
    survey found;
    take_survey(self, threads, &found);
    if (found.stuck * 2 < threads) {
        self->stalled = false;
        lanes->stalled -= was_stalled;
        return self->count > threads;
    }
    for (size_t i = 0; i < found.sampled; i++)
        pro__devices_find(lanes, CONTAINER_OF(found.sample[i], worker_call, base));
    const lane_call *typical = most_typical(&found);
    self->suspected = !typical->has_devices && !was_stalled && !was_suspected;
    if (self->suspected)
        return true;
    lanes->stalled += !was_stalled;
    if (mark_stalled(self, typical))
        move_other_calls(self);
    return found.has_younger;
}

static void check_lanes(wheel_timer *timer) {
    loop_lanes *lanes = CONTAINER_OF(timer, loop_lanes, check);
    bool again = pro__devices_check(lanes);
    again |= check_ring(lanes);
    for (size_t i = 0; i < WORKER_LANES; i++)
        again |= check_workers(lanes, &lanes->workers[i]);
    if (again)
        lanes_check_soon(lanes);
}

void pro__lanes_arm_check(loop_lanes *lanes) {
    pro__wheel_arm(&lanes->loop->timers, &lanes->check, backend_now() + CHECK_INTERVAL);
    loop_wake_host(lanes->loop);
}

void pro__lanes_init(loop_lanes *lanes, pro_loop *loop, worker_set *first) {
    *lanes = (loop_lanes){.loop = loop, .workers[0].workers = first, .check.fire = check_lanes};
    loop->new_file_calls.limit = NEW_FILE_CALLS_MAX;
}

void pro__lanes_destroy(loop_lanes *lanes) {
    pro__wheel_disarm(&lanes->loop->timers, &lanes->check);
    for (size_t i = 1; i < WORKER_LANES; i++)
        pro__file_workers_free(lanes->loop, lanes->workers[i].workers);
    pro__devices_destroy(lanes);
}

pro_pool_stats pro__lanes_count(const loop_lanes *lanes) {
    pro_pool_stats all = pro__workers_count(lanes->workers[0].workers);
    for (size_t i = 1; i < WORKER_LANES; i++)
        if (lanes->workers[i].workers)
            pro__workers_add_counts(lanes->workers[i].workers, &all);
    return all;
}
