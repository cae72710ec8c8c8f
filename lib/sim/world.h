/* The inside of a world and of its hosts. */
#ifndef PROACTOR_SIM_WORLD_H
#define PROACTOR_SIM_WORLD_H

#include "base/instant.h"
#include "base/list.h"
#include "export/simulator.h"
#include "sim/base/events.h"
#include "sim/base/random.h"
#include "sim/faults.h"
#include "sim/net/address.h"
#include "sim/timeline.h"

#include <proactor/sim.h>

enum {
    HOST_NAME_SIZE = 64,
    HOST_ADDRESSES_MAX = 4,
    PORT_LISTS = 256
};

/* The most that a world runs, and that a calendar is off. Their sum still fits in a pro_time. */
#define CENTURY (PRO_SECOND * 86400 * 36500)

/* What each generator is for. Hosts and faults add their number. */
enum {
    RANDOM_PROGRAM,
    RANDOM_OPENSSL,
    RANDOM_POWER_POINT,
    RANDOM_SCHEDULE = 1 << 20,
    RANDOM_NETWORK = 2 << 20,
    RANDOM_BYTES = 3 << 20,
    RANDOM_FAULT = 4 << 20
};

struct pro_sim_host {
    pro_sim *sim;
    size_t index;
    char name[HOST_NAME_SIZE];
    pro_sim_host_options options; /* with its own copies of the text */
    ip_address addresses[HOST_ADDRESSES_MAX];
    size_t address_count;
    generator random; /* for its threads and its disk */
    generator network_random;
    generator bytes_random; /* for pro_random */

    struct process *process; /* NULL while it is down */
    event start;
    uint32_t starts;
    bool awaited; /* it is among the world's `hosts_awaited` */
    bool powered_off;
    bool has_ended; /* by itself, so the end of a fault does not start it */
    /* How many faults of each kind are lasting. */
    unsigned stops;
    unsigned pauses;
    unsigned disk_fillers;

    pro_time clock_base; /* of its monotonic clock, which each power cut changes */
    byte_queue output[2];
    struct disk *disk;

    list bound[PORT_LISTS]; /* the sockets that have an address to be reached at, by its port */
    list sockets;           /* and pipes; closed ones too while they still send */
    struct object *kept_listener; /* for `inherited_port`, while it has power */
    uint16_t latest_port;
    pro_time link_free_at; /* when its earlier packets will have left */
};

/* A power cut at the nth point at which one host changes its disk or ends. */
typedef struct power_point {
    const char *host; /* NULL unless points are counted */
    uint64_t chosen;  /* from 1; or 0 for none */
    uint64_t variation;
    uint64_t passed;
    pro_time cut_at;
} power_point;

struct pro_sim {
    pro_sim_options options; /* with the defaults filled in */
    const simulator_interface *library;
    pro_time now;
    pro_time end; /* of the current run, at the latest */
    event_queue events;
    uint64_t steps;
    uint64_t calls;
    ARRAY(pro_sim_host *) hosts;
    size_t hosts_awaited;
    bool has_run;
    bool running;
    bool is_explored; /* so a scenario cannot destroy it */
    ARRAY(char *) spare_stacks;
    list datagrams; /* that are on their way */

    generator program_random;
    generator openssl_random;
    fault_schedule faults;
    power_point power_point;
    timeline timeline;

    int error;
    char message[256];
};

/* The world that is running or being explored on this thread, or NULL. */
extern _Thread_local pro_sim *pro__sim_current_world;

static inline void schedule_in(pro_sim *sim, event *self, pro_time delay) {
    pro__sim_events_schedule(&sim->events, self, time_after(sim->now, delay));
}

static inline void unschedule(pro_sim *sim, event *self) {
    pro__sim_events_cancel(&sim->events, self);
}

/* Keeps the first failure, and stops the world at the next step. */
__attribute__((format(printf, 3, 4))) void pro__sim_fail(pro_sim *sim, int error,
                                                         const char *format, ...);

/* openssl/. Makes OpenSSL's random numbers follow from the seed while a world is current. */
void pro__sim_seed_openssl(void);

#endif
