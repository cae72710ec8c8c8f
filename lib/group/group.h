/* The inside of a group. A member is one of its loops, with the thread that runs it. */
#ifndef PROACTOR_GROUP_GROUP_H
#define PROACTOR_GROUP_GROUP_H

#include "base/list.h"
#include "base/memory.h"
#include "os/cpus.h"
#include "os/system.h"

#include <proactor/extend.h>
#include <proactor/group.h>

#include <stdatomic.h>

/* A group goes through these in order, and may skip the middle two. */
typedef enum group_phase {
    GROUP_RUNNING,
    GROUP_DRAINING,
    GROUP_STOPPING,
    GROUP_ENDED
} group_phase;

/* A task for a member. It counts towards that member's load until the end of the turn it runs in.
 */
typedef struct loop_message {
    pro_task task;
    struct member *member;
    void (*run)(struct loop_message *message); /* NULL if it only has to wake the member */
} loop_message;

typedef struct member {
    pro_group *group;
    size_t index;
    pro_inbox *inbox;
    os_thread thread;
    _Atomic uint64_t thread_id;
    atomic_bool open; /* until its loop begins to be destroyed */
    atomic_size_t load;
    loop_message drain;
    loop_message stop;

    /* The rest is its thread's alone. */
    pro_loop *loop;
    size_t counted_load; /* the part of `load` that is recomputed after this turn */
    list listeners;      /* the listeners that it accepts on */
    bool draining;
    int error;
    os_pin pin;
    char padding[64]; /* keeps the next member off the cache line that every turn writes */
} member;

struct pro_group {
    atomic_size_t references; /* the program's, and one for each op that names the group */
    pro_allocator allocator;
    pro_group_options options;
    os_fork_guard fork_guard;
    atomic_size_t next_choice;
    _Atomic(group_phase) phase; /* changes under the lock */

    os_mutex mutex; /* guards the rest, except `members` */
    os_condition changed;
    pro_reason *why;  /* pro_group_create's, for the member that is starting */
    int start_error;  /* the result of that start */
    size_t threads;   /* members that were given one */
    size_t reported;  /* those whose start has succeeded or failed */
    size_t remaining; /* members that have not ended */
    pro_time drain_deadline;
    bool drain_cut_short;
    int error;
    list waiters;
    list listen_addresses;

    size_t size;
    member members[];
};

static inline size_t group_bytes(size_t size) {
    return sizeof(pro_group) + size * sizeof(member);
}

/* group.c */

void pro__group_release(pro_group *group);

/* 0 if the group can be used. */
int pro__group_check(const pro_group *group);

/* The same for a call that waits for the group, which its own threads cannot do. */
int pro__group_check_outside(const pro_group *group);

/* For the `prepare` and `dispose` of a request whose first argument is a group. */
int pro__group_op_prepare(pro_op *op);
void pro__group_op_dispose(pro_op *op);

static inline pro_group *group_of_op(pro_op *op) {
    return pro_op_request(op)->args[0].pointer;
}

/* The open member that `index` stands for. Gives PRO_EINVAL or PRO_ECLOSED if there is none. */
int pro__member_choose(pro_group *group, size_t index, member **chosen);

/* Sends `message` to the member that `index` stands for. It then runs exactly
 * once, though that member may no longer be open by then. Errors are those of pro__member_choose.
 */
int pro__member_send(pro_group *group, size_t index, loop_message *message);

/* phase.c. All of these take the lock. */

/* Keeps `error` if it is the first. */
void pro__group_note_error(pro_group *group, int error);

/* Applies a draining member's `change` of load, and stops the group if no work is left. Returns
 * how long the member may yet run; if that is 0 or less, it must end. */
pro_time pro__group_drain_step(member *self, size_t change);

/* Takes back the load of something that could not be sent after all. */
void pro__group_withdraw_load(member *self);

void pro__group_member_ended(pro_group *group);

/* member.c */

/* Makes the member's loop and inbox. */
int pro__member_create(member *self, const pro_loop_options *options, pro_reason *why);

/* The body of a member's thread; `arg` is the member. */
void *pro__member_run(void *arg);

/* Destroys the member's loop, if it still has one, and counts the member as ended. */
void pro__member_end(member *self);

#endif
