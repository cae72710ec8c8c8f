#include "sim/world.h"

#include <proactor/signal.h>

/* Chances are counted in 2^-32. */
#define CERTAIN (UINT64_C(1) << 32)

typedef struct fault_rule {
    list_link link; /* in `per_call` */
    pro_sim *sim;
    pro_sim_fault fault; /* `after` and `until` are instants */
    uint32_t number;
    uint32_t occurrences;
    generator random;
    uint64_t chance;
    pro_time mean_gap;
    event next;
} fault_rule;

static bool is_per_call(pro_sim_fault_kind kind) {
    return kind >= PRO_SIM_SHORT_TRANSFER;
}

static bool is_random(const fault_rule *rule) {
    return rule->fault.rate > 0;
}

/* Hosts that wait for one of these are not deadlocked. */
static bool may_be_awaited(pro_sim_fault_kind kind) {
    return kind == PRO_SIM_RECOVER || kind == PRO_SIM_SIGNAL;
}

/* Without such a step the hosts would hang, which looks like the failure that is being shrunk. */
static bool is_step_of_the_test(const fault_rule *rule) {
    return may_be_awaited(rule->fault.kind) && !is_random(rule);
}

static int compare_ids(const void *first, const void *second) {
    const fault_id *one = first;
    const fault_id *other = second;
    if (one->rule != other->rule)
        return one->rule < other->rule ? -1 : 1;
    return (one->occurrence > other->occurrence) - (one->occurrence < other->occurrence);
}

void pro__sim_faults_select(fault_schedule *self, const fault_ids *only) {
    self->only = only;
    for (size_t i = 0; i < only->count; i++)
        ARRAY_PUSH(self->sorted, only->items[i]);
    if (only->count)
        qsort(self->sorted.items, only->count, sizeof(fault_id), compare_ids);
}

static bool is_selected(const fault_schedule *self, fault_id id) {
    return !self->only ||
           (self->sorted.count &&
            bsearch(&id, self->sorted.items, self->sorted.count, sizeof id, compare_ids));
}

/* Counts an occurrence, and says whether this run has it. Its own generator makes it the same
 * whichever others are left out. */
static bool occurs(fault_rule *rule, generator *random) {
    fault_id id = {rule->number, ++rule->occurrences};
    *random = generator_for(draw(&rule->random), 0);
    bool wanted = is_step_of_the_test(rule) || is_selected(&rule->sim->faults, id);
    if (wanted)
        ARRAY_PUSH(rule->sim->faults.happened, id);
    return wanted;
}

static pro_time duration_of(const fault_rule *rule, generator *random) {
    pro_time most = rule->fault.duration;
    return is_random(rule) && most != PRO_FOREVER ? draw_time(random, most) : most;
}

pro_time pro__sim_strikes(pro_sim_host *host, pro_sim_fault_kind kind) {
    pro_sim *sim = host->sim;
    LIST_FOR_EACH (link, &sim->faults.per_call[kind]) {
        fault_rule *rule = CONTAINER_OF(link, fault_rule, link);
        const pro_sim_fault *fault = &rule->fault;
        if ((fault->host && fault->host != host) || sim->now < fault->after ||
            sim->now >= fault->until)
            continue;
        bool is_due =
            is_random(rule) ? draw(&rule->random) >> 32 < rule->chance : !rule->occurrences;
        generator random;
        if (is_due && occurs(rule, &random)) {
            pro__sim_note(sim, host, NOTE_FAULT, "%s", pro__sim_fault_name(kind));
            return duration_of(rule, &random);
        }
    }
    return 0;
}

static void schedule_next(fault_rule *rule, pro_time from) {
    pro_time due = time_after(from, draw_time(&rule->random, 2 * rule->mean_gap));
    if (due < rule->fault.until)
        pro__sim_events_schedule(&rule->sim->events, &rule->next, due);
}

static void happen(event *next) {
    fault_rule *rule = CONTAINER_OF(next, fault_rule, next);
    pro_sim *sim = rule->sim;
    generator random;
    bool wanted = occurs(rule, &random);
    if (is_random(rule))
        schedule_next(rule, sim->now);
    if (!wanted || !sim->hosts.count)
        return;
    pro_sim_fault fault = rule->fault;
    if (!fault.host)
        fault.host = sim->hosts.items[draw_below(&random, sim->hosts.count)];
    fault.duration = duration_of(rule, &random);
    if (fault.kind == PRO_SIM_CLOCK_JUMP && is_random(rule))
        fault.value = draw_time(&random, 2 * llabs(fault.value) + 1) - llabs(fault.value) - 1;
    pro__sim_fault_apply(&fault, &random);
}

static const char *problem_with(const pro_sim *sim, const pro_sim_fault *fault) {
    if (fault->kind < PRO_SIM_KILL || fault->kind >= FAULT_KIND_COUNT)
        return "its kind is unknown";
    if ((fault->host && fault->host->sim != sim) || (fault->other && fault->other->sim != sim))
        return "its host is in another world";
    if (fault->after < 0 || fault->until < 0 || fault->duration < 0)
        return "a time is negative";
    if (fault->until && fault->until <= fault->after)
        return "it would stop before it starts: `until` is from now, as `after` is";
    if (!(fault->rate >= 0 && fault->rate <= (is_per_call(fault->kind) ? 1 : 1e6)))
        return "its rate is out of range";
    if (fault->kind == PRO_SIM_SIGNAL &&
        ((uint64_t)fault->value > UINT32_MAX || !pro_signal_name((unsigned)fault->value)))
        return "its value is no signal of the library, such as PRO_SIGTERM";
    if (fault->kind == PRO_SIM_CLOCK_JUMP && (fault->value > CENTURY || fault->value < -CENTURY))
        return "the jump is more than a century";
    return NULL;
}

int pro_sim_inject(pro_sim *sim, const pro_sim_fault *fault) {
    if (!sim)
        return PRO_EINVAL;
    const char *problem = fault ? problem_with(sim, fault) : "it is NULL";
    if (problem) {
        pro__sim_fail(sim, PRO_EINVAL, "cannot inject a fault: %s", problem);
        return PRO_EINVAL;
    }
    fault_rule *rule = NEW(fault_rule);
    ARRAY_PUSH(sim->faults.rules, rule);
    uint32_t number = (uint32_t)sim->faults.rules.count;
    *rule = (fault_rule){.sim = sim,
                         .fault = *fault,
                         .number = number,
                         .random = generator_for(sim->options.seed, RANDOM_FAULT + number),
                         .next.fire = happen};
    rule->next.background = is_random(rule) && !may_be_awaited(fault->kind);
    rule->fault.path = fault->path ? pro__sim_copy_text(fault->path) : NULL;
    rule->fault.after = time_after(sim->now, fault->after);
    rule->fault.until = fault->until ? time_after(sim->now, fault->until) : PRO_FOREVER;
    rule->fault.duration = fault->duration ? fault->duration : PRO_SECOND;
    if (is_per_call(fault->kind)) {
        rule->chance = (uint64_t)(fault->rate * (double)CERTAIN);
        list_append(&sim->faults.per_call[fault->kind], &rule->link);
    } else if (is_random(rule)) {
        rule->mean_gap = (pro_time)(1e9 / (fault->rate > 1e-9 ? fault->rate : 1e-9));
        schedule_next(rule, rule->fault.after);
    } else {
        pro__sim_events_schedule(&sim->events, &rule->next, rule->fault.after);
    }
    return 0;
}

bool pro__sim_script_goes_on(const pro_sim *sim) {
    for (size_t i = 0; i < sim->faults.rules.count; i++) {
        const fault_rule *rule = sim->faults.rules.items[i];
        const pro_sim_fault *fault = &rule->fault;
        bool restarts =
            fault->kind == PRO_SIM_RECOVER && !(fault->host && fault->host->options.daemon);
        if (!is_random(rule) && event_is_scheduled(&rule->next) &&
            (restarts || fault->after <= sim->now))
            return true;
    }
    return false;
}

void pro__sim_faults_free(pro_sim *sim) {
    for (size_t i = 0; i < sim->faults.rules.count; i++) {
        fault_rule *rule = sim->faults.rules.items[i];
        unschedule(sim, &rule->next);
        free((char *)rule->fault.path);
        free(rule);
    }
    for (list_link *link; (link = list_pop(&sim->faults.lasting));) {
        unschedule(sim, &CONTAINER_OF(link, lasting_fault, link)->end);
        free(CONTAINER_OF(link, lasting_fault, link));
    }
    free(sim->faults.rules.items);
    free(sim->faults.happened.items);
    free(sim->faults.sorted.items);
}
