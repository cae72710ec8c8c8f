/* The simulator, libproactor-sim. It runs unchanged programs on simulated hosts, with a simulated
 * network, disks and clocks. One thing runs at a time, and a seed decides every choice.
 * docs/simulation.md is the manual.
 *
 * A world belongs to the thread that created it. Its hosts' code may call every function here but
 * those that run or destroy it, and pro_sim_write_timeline. The simulator aborts without memory.
 */
#ifndef PROACTOR_SIM_H
#define PROACTOR_SIM_H

#include <proactor/inspect.h>

PRO_BEGIN_DECLS

typedef struct pro_sim pro_sim;
typedef struct pro_sim_host pro_sim_host;

/* ---- A world ---- */

/* Zero means the default in every field. */
typedef struct pro_sim_options {
    uint64_t seed;
    /* A packet between two hosts takes from half to one and a half times this. Default: 1 ms. */
    pro_time latency;
    uint64_t bandwidth;    /* in bytes a second, out of each host; default: 125,000,000 */
    pro_time disk_latency; /* a disk call takes up to this, a sync ten times it; default: 0.2 ms */
    pro_time time_limit;   /* of simulated time, for each pro_sim_run; default: an hour */
    uint64_t step_limit;   /* of the world's steps, which ends a busy loop; default: 10^8 */
    bool timeline;         /* keep the latest 65,536 events, for pro_sim_write_timeline */
    uint8_t reserved_flags[7];
    uint64_t reserved[9];
} pro_sim_options;

/* Creates a world with no hosts, at time 0. `options` may be NULL. Gives PRO_EINVAL for a negative
 * time, and PRO_ENOTSUP on a simulated host or if libproactor is of another release. */
PRO_API int pro_sim_create(pro_sim **sim, const pro_sim_options *options);

/* Kills every host and frees the world. NULL is ignored, and so is the world of a scenario. */
PRO_API void pro_sim_destroy(pro_sim *sim);

/* Runs until every host but the daemons has ended, with no scripted PRO_SIM_RECOVER of one still to
 * come. Scripted faults that are due happen even if all have ended. The world may fail instead:
 *
 *     PRO_ECHECK     pro_sim_fail was called, or a host that is no daemon returned other than 0
 *     PRO_EDEADLOCK  such a host waits, and nothing can happen any more
 *     PRO_ETIMEDOUT  a limit of the options was reached
 *
 * A world that has failed runs no further. Gives PRO_ENESTED on a simulated host. */
PRO_API int pro_sim_run(pro_sim *sim);

/* Runs for `duration`, whether the hosts end or not. It knows no deadlock and no time limit. A
 * negative duration, or one that ends after a century, fails the world with PRO_EINVAL. */
PRO_API int pro_sim_run_for(pro_sim *sim, pro_time duration);

/* The world of the calling host, or of the scenario that is being explored. Otherwise NULL. */
PRO_API pro_sim *pro_sim_current(void);

/* The simulated time since the world was created. */
PRO_API pro_time pro_sim_now(const pro_sim *sim);

/* A number below `bound` that follows from the seed, or any 64 bits if `bound` is 0. */
PRO_API uint64_t pro_sim_random(pro_sim *sim, uint64_t bound);

#ifdef __GNUC__
#define PRO_SIM_PRINTF __attribute__((format(printf, 2, 3)))
#else
#define PRO_SIM_PRINTF
#endif

/* Adds a line to the timeline and the digest. */
PRO_API void pro_sim_log(pro_sim *sim, const char *format, ...) PRO_SIM_PRINTF;

/* Fails the world. On a host it does not return. Only the first failure is kept. */
PRO_API void pro_sim_fail(pro_sim *sim, const char *format, ...) PRO_SIM_PRINTF;

/* ---- Hosts ---- */

/* What a host runs at each start, as a process runs `main`. When it returns, the host's other
 * threads end, its descriptors are closed, and all memory that the library gave it is freed. */
typedef int pro_sim_main(void *arg);

/* Zero means the default in every field but the first two. Text is copied. */
typedef struct pro_sim_host_options {
    const char *name; /* which other hosts can look up: 1 to 63 letters, digits, '-' and '.' */
    pro_sim_main *main;
    void *arg;
    /* Up to four IP addresses, separated by spaces. Default: 10.0.0.N for the Nth host. */
    const char *addresses;
    const char *const *environment; /* "NAME=VALUE" strings, and then NULL */
    const void *input;              /* what standard input holds at each start */
    size_t input_size;
    uint64_t disk_size;        /* in bytes; default: 1 GiB */
    pro_time clock_offset;     /* of its calendar from the world's, which starts in 2030 */
    int32_t clock_drift;       /* how fast its clocks run, from -100,000 to 100,000 in a million */
    uint32_t cpus;             /* the default size of a group; default: 2 */
    uint32_t descriptor_limit; /* default: 65,536 */
    /* The world does not wait for it. If it returns other than 0, it restarts after a second. */
    bool daemon;
    uint8_t reserved_flags[1];
    /* A TCP port for pro_socket_inherit. The host listens on it even between its processes. */
    uint16_t inherited_port;
    uint64_t reserved[9];
} pro_sim_host_options;

/* Adds a host with an empty disk, which starts when the world next runs. The world owns it. If the
 * options are invalid, it fails the world with the reason and returns NULL. */
PRO_API pro_sim_host *pro_sim_add_host(pro_sim *sim, const pro_sim_host_options *options);

/* All that the host has written to its standard output (1) or error (2), up to 16 MiB of each, with
 * a NUL after it. It is valid until the world runs again. `size` may be NULL. */
PRO_API const char *pro_sim_output(const pro_sim_host *host, int stream, size_t *size);

/* Calls `function` when the calling host's process ends, even if it is killed, the latest first.
 * Use it to free what the library does not know of. It must not use a loop. */
PRO_API int pro_sim_at_exit(void (*function)(void *arg), void *arg);

/* Copies what is in a real folder to the root of the host's disk, where it is durable; or copies
 * the disk, as the host would read it now, into a real folder, which is created if need be. Both
 * take files, directories and symlinks, and give PRO_EEXIST rather than overwrite a file. */
PRO_API int pro_sim_load_disk(pro_sim_host *host, const char *folder);
PRO_API int pro_sim_save_disk(pro_sim_host *host, const char *folder);

/* ---- Faults ---- */

typedef enum pro_sim_fault_kind {
    /* These last for `duration`. */
    PRO_SIM_KILL = 1,  /* the process ends, and then starts again; peers and the disk see a close */
    PRO_SIM_POWER_CUT, /* the same, but peers are told nothing, and unsynced changes are at risk */
    PRO_SIM_PAUSE,     /* the process does not run; its clocks and its kernel do */
    PRO_SIM_PARTITION, /* no packet passes between `host` and `other` */
    PRO_SIM_ONE_WAY,   /* none passes from `host` to `other` */
    PRO_SIM_DISK_FULL,
    /* These happen in an instant. */
    PRO_SIM_RECOVER,    /* ends every lasting fault of the host, and starts it if it has ended */
    PRO_SIM_RESET,      /* resets the TCP connections between `host` and `other` */
    PRO_SIM_SIGNAL,     /* sends `value`, such as PRO_SIGTERM; most kill unless subscribed to */
    PRO_SIM_CLOCK_JUMP, /* adds `value` to the calendar, up to a century in all */
    PRO_SIM_DAMAGE,     /* changes the stored sector of `path` that has the offset `value` */
    /* These strike one call or packet of the host. */
    PRO_SIM_SHORT_TRANSFER, /* a read, or a socket's or pipe's write, moves less than it could */
    PRO_SIM_LOSS,           /* of a datagram */
    PRO_SIM_DUPLICATE,      /* a datagram arrives twice */
    PRO_SIM_DELAY,          /* of a packet, by up to `duration`; other datagrams overtake it */
    PRO_SIM_LOOKUP_ERROR,   /* looking up a name gives PRO_ERESOLVER */
    PRO_SIM_READ_ERROR,     /* reading a file gives PRO_EIO */
    PRO_SIM_WRITE_ERROR,    /* writing one does, perhaps after a part */
    PRO_SIM_SYNC_ERROR,     /* a sync does, and the changes that it covered may never be stored */
    PRO_SIM_SLOW_DISK       /* a disk call takes up to `duration` longer */
} pro_sim_fault_kind;

/* Zero means the default in every field but the first. */
typedef struct pro_sim_fault {
    pro_sim_fault_kind kind;
    uint32_t reserved_flags;
    pro_sim_host *host;  /* default: a random one each time; for a call or packet, all */
    pro_sim_host *other; /* default: all others */
    /* 0: it happens once, after `after`. Otherwise it happens at random from then on: this many
     * times a second, or to this share (at most 1) of the calls or packets. */
    double rate;
    pro_time after;    /* from now */
    pro_time until;    /* from now, when a random fault stops coming; default: never */
    pro_time duration; /* may be PRO_FOREVER; a random fault draws up to this; default: a second */
    int64_t value;     /* a random jump draws up to this either way */
    const char *path;  /* copied; default: a random sector of a random file */
    uint64_t reserved[7];
} pro_sim_fault;

/* Schedules a fault. If it is invalid, this fails the world with the reason and gives PRO_EINVAL.
 */
PRO_API int pro_sim_inject(pro_sim *sim, const pro_sim_fault *fault);

/* ---- What happened ---- */

typedef struct pro_sim_outcome {
    int error; /* as pro_sim_run gives it */
    uint32_t reserved_flags;
    uint64_t seed;
    uint64_t digest; /* of every event so far */
    uint64_t runs;   /* how many worlds pro_sim_explore tried; otherwise 1 */
    uint64_t calls;  /* that hosts made of their systems */
    uint64_t faults;
    pro_time time;
    char message[256]; /* why it failed, or "" */
    char replay[256];  /* the text that makes pro_sim_explore repeat this run */
    uint64_t reserved[9];
} pro_sim_outcome;

/* Describes the run so far. For a NULL world, the error is PRO_EINVAL. */
PRO_API void pro_sim_get_outcome(const pro_sim *sim, pro_sim_outcome *outcome);

/* Writes a line for each event, and then each thread, op and fiber that still waits. Without the
 * option `timeline`, the only events are the faults. Gives the first error of `sink`. */
PRO_API int pro_sim_write_timeline(pro_sim *sim, pro_text_fn *sink, void *arg);

/* Writes the same events as pro_trace_write does, with a track for each host. */
PRO_API int pro_sim_write_trace(pro_sim *sim, pro_text_fn *sink, void *arg);

/* ---- Trying many worlds ---- */

/* Adds hosts and faults to a new world. It may run that and check the outcome; if it does not run
 * it, pro_sim_explore does. It is called many times, so it must first reset any state it shares. */
typedef void pro_sim_scenario(pro_sim *sim, void *arg);

/* Zero means the default in every field. */
typedef struct pro_sim_plan {
    pro_sim_options world; /* with the first seed */
    uint64_t seeds;        /* how many to try; default: 1 */
    /* The name of a host. Each seed is then run again for every point at which that host changes
     * its disk or ends, with a power cut there. It restarts, and its `main` checks the recovery.
     * For a daemon the end of pro_sim_run is a point, and it gets at least a second to recover. */
    const char *cut_power_of;
    /* How many runs each such point gets: one that keeps no unsynced change, one that keeps all,
     * and the rest with random parts. Default: 4. */
    uint32_t runs_per_point;
    bool twice; /* run each seed twice, and give PRO_EDIVERGED if the two differ */
    uint8_t reserved_flags[3];
    const char *replay; /* run only this; default: $PROACTOR_SIM_REPLAY */
    /* For a failure's timeline and trace, or "" for none. Default: $PROACTOR_SIM_FOLDER, or ".". */
    const char *folder;
    pro_text_fn *report; /* gets the report of a failure; default: standard error */
    void *report_arg;
    uint64_t reserved[9];
} pro_sim_plan;

/* Runs the scenario until a world fails. It then leaves out as many faults as it can while the
 * failure stays, reports that run, and gives its error. Gives 0 if none fails, and PRO_EINVAL for a
 * plan or replay that makes no sense. `plan` may be NULL. `outcome`, unless NULL, describes the run
 * that was reported, or else the last. */
PRO_API int pro_sim_explore(pro_sim_scenario *scenario, void *arg, const pro_sim_plan *plan,
                            pro_sim_outcome *outcome);

PRO_END_DECLS

#endif
