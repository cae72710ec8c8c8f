/* What faults do to hosts, and how they end. */
#include "sim/disk/disk.h"
#include "sim/host/host.h"
#include "sim/host/process.h"
#include "sim/host/thread.h"
#include "sim/net/network.h"

#include <inttypes.h>
#include <stdio.h>

const char *pro__sim_fault_name(pro_sim_fault_kind kind) {
    static const char *const names[FAULT_KIND_COUNT] = {[PRO_SIM_KILL] = "kill",
                                                        [PRO_SIM_POWER_CUT] = "power cut",
                                                        [PRO_SIM_PAUSE] = "pause",
                                                        [PRO_SIM_PARTITION] = "partition",
                                                        [PRO_SIM_ONE_WAY] = "one-way partition",
                                                        [PRO_SIM_DISK_FULL] = "full disk",
                                                        [PRO_SIM_RECOVER] = "recovery",
                                                        [PRO_SIM_RESET] = "connection reset",
                                                        [PRO_SIM_SIGNAL] = "signal",
                                                        [PRO_SIM_CLOCK_JUMP] = "clock jump",
                                                        [PRO_SIM_DAMAGE] = "damaged sector",
                                                        [PRO_SIM_SHORT_TRANSFER] = "short transfer",
                                                        [PRO_SIM_LOSS] = "lost datagram",
                                                        [PRO_SIM_DUPLICATE] = "repeated datagram",
                                                        [PRO_SIM_DELAY] = "delayed packet",
                                                        [PRO_SIM_LOOKUP_ERROR] = "failed look-up",
                                                        [PRO_SIM_READ_ERROR] = "failed read",
                                                        [PRO_SIM_WRITE_ERROR] = "failed write",
                                                        [PRO_SIM_SYNC_ERROR] = "failed sync",
                                                        [PRO_SIM_SLOW_DISK] = "slow disk call"};
    return names[kind];
}

static bool is_partition(pro_sim_fault_kind kind) {
    return kind == PRO_SIM_PARTITION || kind == PRO_SIM_ONE_WAY;
}

static bool separates(const lasting_fault *fault, const pro_sim_host *from,
                      const pro_sim_host *to) {
    return fault->host == from && (!fault->other || fault->other == to);
}

bool pro__sim_path_is_open(const pro_sim_host *from, const pro_sim_host *to) {
    if (to->powered_off)
        return false;
    if (from == to || !from->sim->faults.partitions)
        return true;
    LIST_FOR_EACH (link, &from->sim->faults.lasting) {
        const lasting_fault *fault = CONTAINER_OF(link, lasting_fault, link);
        if (is_partition(fault->kind) &&
            (separates(fault, from, to) ||
             (fault->kind == PRO_SIM_PARTITION && separates(fault, to, from))))
            return false;
    }
    return true;
}

static void end_fault(event *end) {
    lasting_fault *fault = CONTAINER_OF(end, lasting_fault, end);
    pro_sim_host *host = fault->host;
    pro_sim *sim = host->sim;
    unschedule(sim, end);
    list_remove(&sim->faults.lasting, &fault->link);
    pro__sim_note(sim, host, NOTE_EVENT, "the %s ends", pro__sim_fault_name(fault->kind));
    if (is_partition(fault->kind))
        sim->faults.partitions--;
    else if (fault->kind == PRO_SIM_DISK_FULL)
        host->disk_fillers--;
    else if (fault->kind == PRO_SIM_PAUSE && !--host->pauses && host->process)
        pro__sim_threads_resume(host->process);
    else if (fault->kind != PRO_SIM_PAUSE && !--host->stops)
        pro__sim_host_recover(host);
    free(fault);
}

static void begin_lasting(const pro_sim_fault *fault) {
    pro_sim *sim = fault->host->sim;
    lasting_fault *lasting = NEW(lasting_fault);
    *lasting = (lasting_fault){
        .kind = fault->kind, .host = fault->host, .other = fault->other, .end.fire = end_fault};
    list_append(&sim->faults.lasting, &lasting->link);
    schedule_in(sim, &lasting->end, fault->duration);
}

static void stop(const pro_sim_fault *fault, generator *random, disk_survivors survivors) {
    pro_sim_host *host = fault->host;
    bool cuts_power = fault->kind == PRO_SIM_POWER_CUT;
    host->stops++;
    pro__sim_host_stop(host, cuts_power);
    if (cuts_power)
        pro__sim_disk_cut_power(host->disk, random, survivors);
    if (fault->duration == PRO_FOREVER)
        pro__sim_host_await(host, false);
}

static void recover(pro_sim_host *host) {
    LIST_FOR_EACH (link, &host->sim->faults.lasting) {
        lasting_fault *fault = CONTAINER_OF(link, lasting_fault, link);
        if (fault->host == host || fault->other == host)
            end_fault(&fault->end);
    }
    pro__sim_host_restart(host, 0);
}

static void note_fault(const pro_sim_fault *fault) {
    char detail[96] = "";
    char duration[48] = "";
    if (is_partition(fault->kind) || fault->kind == PRO_SIM_RESET)
        (void)snprintf(detail, sizeof detail, " towards %s",
                       fault->other ? fault->other->name : "all");
    else if (fault->kind == PRO_SIM_SIGNAL)
        (void)snprintf(detail, sizeof detail, " %s", pro_signal_name((unsigned)fault->value));
    else if (fault->kind == PRO_SIM_CLOCK_JUMP)
        (void)snprintf(detail, sizeof detail, " of %" PRId64 " ms", fault->value / PRO_MILLISECOND);
    if (fault->kind < PRO_SIM_RECOVER && fault->duration != PRO_FOREVER)
        (void)snprintf(duration, sizeof duration, " for %" PRId64 " ms",
                       fault->duration / PRO_MILLISECOND);
    pro__sim_note(fault->host->sim, fault->host, NOTE_FAULT, "%s%s%s",
                  pro__sim_fault_name(fault->kind), detail, duration);
}

void pro__sim_fault_apply(const pro_sim_fault *fault, generator *random) {
    pro_sim_host *host = fault->host;
    note_fault(fault);
    if (fault->kind < PRO_SIM_RECOVER)
        begin_lasting(fault);
    switch (fault->kind) {
    case PRO_SIM_KILL:
    case PRO_SIM_POWER_CUT:
        stop(fault, random, SURVIVORS_RANDOM);
        break;
    case PRO_SIM_PAUSE:
        host->pauses++;
        break;
    case PRO_SIM_PARTITION:
    case PRO_SIM_ONE_WAY:
        host->sim->faults.partitions++;
        pro__sim_connections_begin_probing(host);
        break;
    case PRO_SIM_DISK_FULL:
        host->disk_fillers++;
        break;
    case PRO_SIM_RECOVER:
        recover(host);
        break;
    case PRO_SIM_RESET:
        pro__sim_connections_reset(host, fault->other);
        break;
    case PRO_SIM_SIGNAL:
        pro__sim_host_signal(host, (unsigned)fault->value);
        break;
    case PRO_SIM_CLOCK_JUMP:
        pro__sim_host_move_calendar(host, fault->value);
        break;
    default:
        pro__sim_disk_damage(host->disk, fault->path, (uint64_t)fault->value, random);
    }
}

/* It runs as an event, because the thread that reached the point is among those that end. */
static void cut_power_at_point(event *end) {
    lasting_fault *trigger = CONTAINER_OF(end, lasting_fault, end);
    pro_sim_fault fault = {
        .kind = PRO_SIM_POWER_CUT, .host = trigger->host, .duration = PRO_MILLISECOND};
    pro_sim *sim = fault.host->sim;
    const power_point *point = &sim->power_point;
    generator random = generator_for(
        mix_pair(sim->options.seed, point->chosen << 16 ^ point->variation), RANDOM_POWER_POINT);
    note_fault(&fault);
    trigger->end.fire = end_fault;
    schedule_in(sim, &trigger->end, fault.duration);
    stop(&fault, &random, (disk_survivors)least(point->variation, SURVIVORS_RANDOM));
}

bool pro__sim_pass_power_point(pro_sim_host *host) {
    power_point *point = &host->sim->power_point;
    if (!point->host || strcmp(point->host, host->name) != 0 || ++point->passed != point->chosen)
        return false;
    point->cut_at = host->sim->now;
    lasting_fault *trigger = NEW(lasting_fault);
    *trigger =
        (lasting_fault){.kind = PRO_SIM_POWER_CUT, .host = host, .end.fire = cut_power_at_point};
    list_append(&host->sim->faults.lasting, &trigger->link);
    pro__sim_events_schedule(&host->sim->events, &trigger->end, -1); /* before anything else */
    return true;
}
