/* Connecting by name: the race between IPv6 and IPv4 of RFC 8305. Every child's handler records
 * what happened and calls `advance`, which alone decides what comes next. */
#include "base/instant.h"
#include "base/list.h"
#include "requests/net/host_name.h"

#include <proactor/extend.h>
#include <proactor/resolve.h>
#include <proactor/time.h>

#include <string.h>

#define RESOLUTION_DELAY (50 * PRO_MILLISECOND)
#define ATTEMPT_DELAY (250 * PRO_MILLISECOND)
#define ATTEMPT_DELAY_LEAST (10 * PRO_MILLISECOND)

enum {
    ARG_TEXT,
    ARG_OPTIONS
};

enum {
    IPV6,
    IPV4,
    FAMILY_COUNT,
    ADDRESSES_MAX = 16
};

typedef struct candidates {
    pro_op lookup;
    size_t count;
    size_t tried;
    pro_address addresses[ADDRESSES_MAX];
} candidates;

typedef struct attempt {
    pro_op op;
    list_link link;
} attempt;

typedef struct race {
    pro_op *op;
    pro_connect_options options;
    char text[NAME_SIZE];
    candidates families[FAMILY_COUNT];
    size_t next_family;
    list attempts;
    pro_op timer;
    pro_time next_attempt_at; /* 0 for at once */
    pro_handle *winner;
    pro_result failure;
    int failure_rank;
} race;

/* Ranks failures by how informative they are. The first one of the highest rank is reported. */
enum {
    RANK_NO_ADDRESS = 1,
    RANK_LOOKUP_FAILED,
    RANK_NO_ROUTE,
    RANK_CONNECT_FAILED
};

static void advance(race *self);

static pro_time after(pro_time delay) {
    return time_after(pro_now(), delay);
}

static void note_failure(race *self, pro_result failure, int rank) {
    if (rank > self->failure_rank) {
        self->failure = failure;
        self->failure_rank = rank;
    }
}

/* Children are background ops, so that only the race's own op can keep the loop running. */
static void start_child(race *self, pro_op *child, pro_request request, pro_handler *handler) {
    pro_submit(pro_op_loop(self->op), child, pro_background(request), handler, self);
}

static void on_lookup(pro_op *lookup, pro_result result, void *arg) {
    race *self = arg;
    if (result.error)
        note_failure(self, result,
                     result.error == PRO_ENOHOST ? RANK_NO_ADDRESS : RANK_LOOKUP_FAILED);
    else
        CONTAINER_OF(lookup, candidates, lookup)->count = (size_t)result.number;

    /* Until the first attempt, IPv4 addresses wait a little for the other answer. */
    bool first_attempt_ahead = !self->families[IPV6].tried && !self->families[IPV4].tried;
    if (first_attempt_ahead)
        self->next_attempt_at =
            pro_in_flight(&self->families[IPV6].lookup) ? after(self->options.resolution_delay) : 0;
    advance(self);
}

static bool lacks_route(int error) {
    return error == PRO_EUNREACH || error == PRO_EADDRNOTAVAIL || error == PRO_EAFNOSUPPORT;
}

static void on_attempt(pro_op *op, pro_result result, void *arg) {
    race *self = arg;
    attempt *ended = CONTAINER_OF(op, attempt, op);
    list_remove(&self->attempts, &ended->link);
    pro_loop_free(pro_op_loop(self->op), ended, sizeof *ended);
    if (result.error) {
        note_failure(self, result, lacks_route(result.error) ? RANK_NO_ROUTE : RANK_CONNECT_FAILED);
        self->next_attempt_at = 0;
    } else if (self->winner) {
        pro_result_release(&result);
    } else {
        self->winner = result.handle;
    }
    advance(self);
}

static void on_timer(pro_op *timer, pro_result result, void *race_arg) {
    (void)timer;
    (void)result;
    advance(race_arg);
}

static bool has_untried(const race *self, size_t family) {
    return self->families[family].tried < self->families[family].count;
}

static bool has_address(const race *self) {
    return has_untried(self, IPV6) || has_untried(self, IPV4);
}

static void start_attempt(race *self) {
    size_t family = has_untried(self, self->next_family) ? self->next_family : !self->next_family;
    const pro_address *address = &self->families[family].addresses[self->families[family].tried++];
    self->next_family = !family;
    attempt *next = pro_loop_allocate(pro_op_loop(self->op), sizeof *next);
    if (!next) {
        note_failure(self, (pro_result){.error = PRO_ENOMEM}, RANK_CONNECT_FAILED);
        return;
    }
    *next = (attempt){0};
    list_append(&self->attempts, &next->link);
    self->next_attempt_at = after(self->options.attempt_delay);
    start_child(self, &next->op, pro_connect_to(address, &self->options.socket), on_attempt);
}

static bool is_resolving(const race *self) {
    return pro_in_flight(&self->families[IPV6].lookup) ||
           pro_in_flight(&self->families[IPV4].lookup);
}

static void cancel_children(pro_op *op) {
    race *self = pro_op_state(op);
    pro_cancel(&self->timer);
    for (size_t family = 0; family < FAMILY_COUNT; family++)
        pro_cancel(&self->families[family].lookup);
    LIST_FOR_EACH (link, &self->attempts)
        pro_cancel(&CONTAINER_OF(link, attempt, link)->op);
}

static void finish_when_idle(race *self) {
    cancel_children(self->op);
    if (is_resolving(self) || !list_is_empty(&self->attempts) || pro_in_flight(&self->timer))
        return;
    if (self->winner)
        pro_op_finish(self->op, (pro_result){.type = PRO_VALUE_HANDLE, .handle = self->winner});
    else if (pro_op_cancelled(self->op))
        pro_op_finish(self->op, (pro_result){.error = PRO_ECANCELED});
    else
        pro_op_finish(self->op, self->failure);
}

static void advance(race *self) {
    bool decided = self->winner || pro_op_cancelled(self->op);
    while (!decided && has_address(self) && self->next_attempt_at <= pro_now())
        start_attempt(self);
    if (decided || (!has_address(self) && !is_resolving(self) && list_is_empty(&self->attempts)))
        finish_when_idle(self);
    else if (has_address(self) && pro_in_flight(&self->timer))
        pro_set_deadline(&self->timer, self->next_attempt_at);
    else if (has_address(self))
        start_child(self, &self->timer, pro_deadline(pro_never(), self->next_attempt_at), on_timer);
}

static int prepare_race(pro_op *op) {
    race *self = pro_op_state(op);
    const pro_arg *args = pro_op_request(op)->args;
    pro_connect_options *options = &self->options;
    self->op = op;
    if (args[ARG_OPTIONS].constant)
        *options = *(const pro_connect_options *)args[ARG_OPTIONS].constant;
    options->resolution_delay =
        options->resolution_delay ? options->resolution_delay : RESOLUTION_DELAY;
    options->attempt_delay = options->attempt_delay ? options->attempt_delay : ATTEMPT_DELAY;
    if (!family_is_ip_or_any(options->family) || options->resolution_delay < 0 ||
        options->attempt_delay < ATTEMPT_DELAY_LEAST)
        return PRO_EINVAL;

    host_name name;
    const char *text = args[ARG_TEXT].constant;
    int error = pro__host_name_parse(&name, text);
    if (error || name.lacks_port)
        return error ? error : PRO_EHOSTNAME;
    if (name.host[0]) {
        memcpy(self->text, text, strlen(text) + 1);
        return 0;
    }
    /* A literal address, of whatever family, needs no lookup and is the only candidate. */
    self->families[0].addresses[0] = name.address;
    self->families[0].count = 1;
    return family_admits(options->family, &name.address) ? 0 : PRO_ENOHOST;
}

static void start_race(pro_op *op) {
    static const pro_family asked[FAMILY_COUNT] = {PRO_FAMILY_IPV6, PRO_FAMILY_IPV4};
    race *self = pro_op_state(op);
    for (size_t i = 0; i < FAMILY_COUNT && self->text[0]; i++) {
        candidates *family = &self->families[i];
        if (self->options.family == PRO_FAMILY_NONE || self->options.family == asked[i])
            start_child(self, &family->lookup,
                        pro_resolve(self->text, asked[i], family->addresses, ADDRESSES_MAX),
                        on_lookup);
    }
    advance(self);
}

pro_request pro_connect_host(const char *name, const pro_connect_options *options) {
    static const pro_class kind = {.name = "connect_host",
                                   .state_size = sizeof(race),
                                   .prepare = prepare_race,
                                   .start = start_race,
                                   .cancel = cancel_children};
    return (pro_request){.kind = &kind, .args = {{.constant = name}, {.constant = options}}};
}
