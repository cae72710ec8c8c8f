#include "requests/stream/overlap.h"

#include "requests/stream/stream.h"

/* From this bit up, a member's request has in its `flags` 1 + the index of its `membership`. */
enum {
    MEMBERSHIP_SHIFT = 16
};

/* A handle has one for as long as it has members. */
typedef struct overlap_set {
    list running;   /* in the order that they joined, or went on after being held back */
    list held_back; /* by an I/O queue, so they have no call that could be told of a failure */
    list waiting;   /* in the order that they left */
    uint64_t joined;
    uint64_t failures;
    int latest_failure;
} overlap_set;

typedef struct overlap_member {
    list_link link;
    op *op;
    pro_handle *file;
    pro_arg *membership;
    /* While it runs, how many joined before it. While it waits, how many joined before it left. */
    uint64_t position;
    uint64_t failures_excluded; /* those from before it joined, and its own */
    bool is_held_back;
    int64_t outcome;
    overlap_end *end; /* set once it has left */
} overlap_member;

static overlap_member *first_of(const list *members) {
    return members->first ? CONTAINER_OF(members->first, overlap_member, link) : NULL;
}

int pro__overlap_join(op *self, pro_handle *file, pro_arg *membership) {
    overlap_member *member = pro_loop_allocate(self->loop, sizeof *member);
    if (member && !file->overlaps &&
        (file->overlaps = pro_loop_allocate(self->loop, sizeof(overlap_set))))
        *file->overlaps = (overlap_set){0};
    overlap_set *set = file->overlaps;
    if (!member || !set) {
        pro_loop_free(self->loop, member, sizeof *member);
        return PRO_ENOMEM;
    }
    *member = (overlap_member){.op = self,
                               .file = file,
                               .membership = membership,
                               .position = set->joined++,
                               .failures_excluded = set->failures};
    list_append(&set->running, &member->link);
    membership->pointer = member;
    self->request.flags |= (uint32_t)(membership - self->request.args + 1) << MEMBERSHIP_SHIFT;
    return 0;
}

static void count_failure(overlap_member *member, int64_t outcome, bool refuses_writes) {
    os_descriptor *file = &member->file->io.descriptor;
    file->traits |= TRAIT_SYNC_FAILED;
    file->refuses_writes |= refuses_writes;
    member->file->overlaps->failures++;
    member->file->overlaps->latest_failure = (int)outcome;
    member->failures_excluded++;
}

/* These are refusals from before anything is written. Any other error may be a write-back's, even
 * ENOSPC, which is how a thin device or a server says that it has dropped the data. */
static bool is_refusal(int64_t outcome) {
    return outcome == -ECANCELED || outcome == -EINVAL || outcome == -EBADF || outcome == -EFAULT ||
           outcome == -EFBIG || outcome == -EPERM;
}

void pro__overlap_write_failed(pro_arg *membership, int64_t outcome) {
    overlap_member *member = membership->pointer;
    if (!is_refusal(outcome) && !member->op->no_worker)
        count_failure(member, outcome, outcome == -EIO);
}

void pro__overlap_sync_failed(pro_arg *membership, int64_t outcome) {
    count_failure(membership->pointer, outcome, pro_error_from_native((int)-outcome) != PRO_ENOSPC);
}

/* `end` comes last, since it may start another op on the file. */
static void release(overlap_member *member, bool acknowledges) {
    overlap_member gone = *member;
    pro_loop *loop = gone.op->loop;
    overlap_set *set = gone.file->overlaps;
    int failure = acknowledges && set->failures != gone.failures_excluded ? set->latest_failure : 0;
    gone.membership->pointer = NULL;
    pro_loop_free(loop, member, sizeof *member);
    if (list_is_empty(&set->running) && list_is_empty(&set->held_back) &&
        list_is_empty(&set->waiting)) {
        gone.file->overlaps = NULL;
        pro_loop_free(loop, set, sizeof *set);
    }
    gone.end(gone.op, gone.outcome, failure);
}

static overlap_member *take_settled(overlap_set *set) {
    overlap_member *next = set ? first_of(&set->waiting) : NULL;
    if (!next)
        return NULL;
    const overlap_member *oldest = first_of(&set->running);
    if (oldest && oldest->position < next->position)
        return NULL;
    list_remove(&set->waiting, &next->link);
    return next;
}

static void release_settled(const pro_handle *file) {
    for (overlap_member *member; (member = take_settled(file->overlaps));)
        release(member, true);
}

static list *list_of_unfinished(const overlap_member *member) {
    overlap_set *set = member->file->overlaps;
    return member->is_held_back ? &set->held_back : &set->running;
}

/* One that goes on counts as new, or a queue's backlog could keep the others waiting for good. */
void pro__overlap_set_held_back(op *self, bool held_back) {
    uint32_t place = self->request.flags >> MEMBERSHIP_SHIFT;
    overlap_member *member = place ? self->request.args[place - 1].pointer : NULL;
    if (!member || member->is_held_back == held_back)
        return;
    list_remove(list_of_unfinished(member), &member->link);
    member->is_held_back = held_back;
    list_append(list_of_unfinished(member), &member->link);
    if (held_back)
        release_settled(member->file);
    else
        member->position = member->file->overlaps->joined++;
}

void pro__overlap_leave(pro_arg *membership, int64_t outcome, bool acknowledges, overlap_end *end) {
    overlap_member *member = membership->pointer;
    pro_handle *file = member->file;
    list_remove(list_of_unfinished(member), &member->link);
    member->position = file->overlaps->joined;
    member->outcome = outcome;
    member->end = end;
    if (acknowledges)
        list_append(&file->overlaps->waiting, &member->link);
    else
        release(member, false);
    release_settled(file);
}

bool pro__overlap_is_waiting(const pro_arg *membership) {
    const overlap_member *member = membership->pointer;
    return member && member->end;
}

void pro__overlap_stop_waiting(pro_arg *membership) {
    overlap_member *member = membership->pointer;
    list_remove(&member->file->overlaps->waiting, &member->link);
    member->outcome = -ECANCELED;
    release(member, false);
}

/* A write at an offset can be made again from its start. A stream's position has moved on, so its
 * count stays, with an error that does not invite going on from there. */
void pro__overlap_fail_write(op *self, int failure) {
    self->result.native = -failure;
    if (is_positioned(self))
        self->result.bytes = 0;
    pro__op_end(self, is_positioned(self) ? pro_error_from_native(-failure) : PRO_EUNSYNCED);
}
