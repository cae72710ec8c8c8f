#include "support/async.h"
#include "support/group.h"

/* Each attempt fails with `error`, until `failures` have. */
typedef struct script {
    unsigned failures;
    int error;
    unsigned made;
    pro_time times[8];
} script;

static pro_request follow_script(unsigned attempt, void *arg) {
    script *self = arg;
    CHECK_EQ(attempt, self->made++);
    self->times[attempt % COUNT_OF(self->times)] = pro_now();
    return attempt < self->failures ? pro_fail(self->error) : pro_nop();
}

static const pro_retry_options hasty = {.first_delay = 1};

/* How many attempts a service that always refuses gets. */
static unsigned attempts_with(pro_loop *loop, pro_retry_options options) {
    script refusing = {.failures = UINT32_MAX, .error = PRO_ECONNREFUSED};
    CHECK_ERROR(pro_block_on(loop, pro_retry(follow_script, &refusing, &options)), refusing.error);
    return refusing.made;
}

TEST(retry, stops_at_a_success_a_lasting_error_or_the_last_attempt) {
    script recovering = {.failures = 2, .error = PRO_ECONNRESET};
    probe *retrying = start(loop, pro_retry(follow_script, &recovering, &hasty));
    CHECK_EQ(recovering.made, 0);
    CHECK_OK(finish(retrying));
    CHECK_EQ(recovering.made, 3);

    script denied = {.failures = 2, .error = PRO_EACCES};
    CHECK_ERROR(pro_block_on(loop, pro_retry(follow_script, &denied, NULL)), PRO_EACCES);
    CHECK_EQ(denied.made, 1);

    CHECK_EQ(attempts_with(loop, hasty), 4);
    CHECK_EQ(attempts_with(loop, (pro_retry_options){.attempts = 1}), 1);
    CHECK_EQ(attempts_with(loop, (pro_retry_options){.attempts = 100, .max_delay = 1}), 100);
}

TEST(retry, waits_at_least_half_of_a_back_off_that_doubles) {
    script refusing = {.failures = 4, .error = PRO_ECONNREFUSED};
    pro_retry_options options = {.attempts = 5, .first_delay = 2 * PRO_MILLISECOND};
    CHECK_OK(pro_block_on(loop, pro_retry(follow_script, &refusing, &options)));
    for (size_t i = 0; i < 4; i++)
        CHECK_GE(refusing.times[i + 1] - refusing.times[i], PRO_MILLISECOND << i);
}

static pro_request refuse(unsigned attempt, void *made) {
    (void)attempt;
    ++*(atomic_uint *)made;
    return pro_fail(PRO_ECONNREFUSED);
}

/* With a back-off of four hours, half of the waits fit in three. The other retries give up. */
TEST(retry, waits_are_spread_over_the_upper_half_of_the_back_off) {
    enum {
        COUNT = 400
    };
    const pro_time limits[] = {2 * HOUR - 60 * PRO_SECOND, 3 * HOUR, 5 * HOUR};
    const unsigned least[] = {0, 100, COUNT}, most[] = {0, 300, COUNT};
    pro_op *ops = test_alloc(COUNT_OF(limits) * COUNT * sizeof *ops);
    pro_retry_options options = {.first_delay = 4 * HOUR};
    for (size_t round = 0; round < COUNT_OF(limits); round++, ops += COUNT) {
        atomic_uint made = 0;
        pro_request request = pro_timeout(pro_retry(refuse, &made, &options), limits[round]);
        for (size_t i = 0; i < COUNT; i++)
            CHECK_OK(pro_submit(loop, &ops[i], request, NULL, NULL));
        RUN_UNTIL(loop, made == COUNT);
        CHECK_OK(pro_block_on(loop, pro_sequence((pro_request[]){pro_nop(), pro_nop()}, NULL, 2)));
        unsigned waiting = 0;
        for (size_t i = 0; i < COUNT; i++)
            waiting += pro_in_flight(&ops[i]);
        CHECK_GE(waiting, least[round]);
        CHECK_LE(waiting, most[round]);
    }
}

static pro_result retry_slowly(void *made) {
    return pro_await(pro_retry(refuse, made, &(pro_retry_options){.first_delay = 4 * HOUR}));
}

TEST(retry, gives_the_real_error_rather_than_sleep_past_an_outer_deadline) {
    atomic_uint made = 0;
    pro_request in_fiber = pro_fiber_run(retry_slowly, &made, NULL);
    CHECK_ERROR(pro_block_on(loop, pro_timeout(in_fiber, HOUR)), PRO_ECONNREFUSED);
    pro_retry_options options = {.first_delay = 4 * HOUR};
    pro_request member = pro_retry(refuse, &made, &options);
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_all(&member, NULL, 1), HOUR)), PRO_ECONNREFUSED);
    CHECK_EQ(made, 2);
}

static pro_request give(unsigned attempt, void *requests) {
    return ((pro_request *)requests)[attempt];
}

static pro_result tell_deadline(void *unused) {
    (void)unused;
    return pro_result_of_number(pro_fiber_deadline());
}

TEST(retry, an_attempt_has_its_own_timeout_and_sees_the_callers_deadline) {
    pro_request attempts[] = {pro_timeout(pro_never(), PRO_MILLISECOND),
                              pro_fiber_run(tell_deadline, NULL, NULL)};
    pro_time deadline = pro_now() + HOUR;
    CHECK_EQ(number_from(loop, pro_deadline(pro_retry(give, attempts, &hasty), deadline)),
             deadline);
}

TEST(retry, a_cancel_a_deadline_or_the_loops_end_stops_any_step) {
    pro_request hangs = pro_never(), fails = pro_fail(PRO_EOF);
    pro_retry_options options = {.first_delay = HOUR};
    pro_request steps[] = {pro_retry(give, &hangs, &hasty), pro_retry(give, &fails, &options)};
    probe *last[2];
    for (size_t i = 0; i < 2; i++) {
        start_and_cancel(loop, steps[i]);
        last[i] = start(loop, steps[i]);
        settle(loop);
        pro_set_deadline(&last[i]->op, pro_now());
        CHECK_ERROR(finish(last[i]), PRO_ETIMEDOUT);
        restart(last[i], steps[i]);
    }
    settle(loop);
    script unused = {0};
    probe *unbegun = start(loop, pro_retry(follow_script, &unused, NULL));
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_ERROR(last[0]->result, PRO_ECANCELED);
    CHECK_ERROR(last[1]->result, PRO_ECANCELED);
    CHECK_ERROR(unbegun->result, PRO_ECANCELED);
    CHECK_EQ(unused.made, 0);
}

static pro_request cancel_own_retry(unsigned attempt, void *op) {
    CHECK_EQ(attempt, 0);
    pro_cancel(op);
    return pro_never();
}

TEST(retry, may_be_cancelled_by_its_own_function) {
    probe self = {.loop = loop};
    restart(&self, pro_retry(cancel_own_retry, &self.op, NULL));
    CHECK_ERROR(finish(&self), PRO_ECANCELED);
}

typedef struct replies {
    pro_loop *loop;
    int releases;
} replies;

static pro_request give_reply(unsigned attempt, void *arg) {
    (void)attempt;
    replies *all = arg;
    return pro_future_consume(pro_future_ready(all->loop, counted_value(&all->releases)));
}

static bool is_among_first_two(const pro_result *result, void *arg) {
    CHECK_OK(*result);
    return ((replies *)arg)->releases < 2;
}

TEST(retry, the_program_may_reject_a_success_whose_value_is_then_released) {
    replies all = {.loop = loop};
    pro_retry_options options = {.first_delay = 1, .should_retry = is_among_first_two};
    pro_result last = pro_block_on(loop, pro_retry(give_reply, &all, &options));
    CHECK_EQ(all.releases, 2);
    pro_result_release(&last);
    CHECK_EQ(all.releases, 3);
}

TEST(retry, a_budget_allows_its_burst_and_then_a_share_of_the_calls) {
    pro_retry_options options = hasty;
    CHECK_OK(pro_retry_budget_create(loop, 25, 2, &options.budget));
    const unsigned expected[] = {3, 1, 1, 1, 2, 1, 1, 1, 2};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        CHECK_EQ(attempts_with(loop, options), expected[i]);
    for (int i = 0; i < 100; i++)
        CHECK_OK(pro_block_on(loop, pro_retry(follow_script, &(script){0}, &options)));

    atomic_uint made = 0;
    probe *outliving = start(loop, pro_retry(refuse, &made, &options));
    pro_retry_budget_destroy(options.budget);
    CHECK_ERROR(finish(outliving), PRO_ECONNREFUSED);
    CHECK_EQ(made, 3);
}

typedef struct outage {
    pro_retry_options options;
    atomic_uint made;
} outage;

static pro_result call_often(void *arg) {
    outage *all = arg;
    for (int i = 0; i < 100; i++)
        CHECK_ERROR(pro_await(pro_retry(refuse, &all->made, &all->options)), PRO_ECONNREFUSED);
    return (pro_result){0};
}

TEST(retry, threads_share_a_budget) {
    pro_group *group = group_of_size(2);
    outage all = {.options = hasty};
    CHECK_OK(pro_retry_budget_create(NULL, 0, 50, &all.options.budget));
    pro_request both[] = {pro_group_fiber(group, 0, call_often, &all, NULL),
                          pro_group_fiber(group, 1, call_often, &all, NULL)};
    CHECK_OK(pro_block_on(loop, pro_all(both, NULL, 2)));
    CHECK_EQ(all.made, 200 + 50);
    pro_retry_budget_destroy(all.options.budget);
}

TEST(retry, bad_arguments_are_refused) {
    pro_request repeating = pro_interval(HOUR);
    pro_request bad[] = {pro_retry(NULL, NULL, NULL), pro_retry(give, &repeating, NULL),
                         pro_retry(give, NULL, &(pro_retry_options){.first_delay = -1}),
                         pro_retry(give, NULL, &(pro_retry_options){.max_delay = -1})};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        CHECK_ERROR(pro_block_on(loop, bad[i]), PRO_EINVAL);
    pro_retry_budget *budget;
    CHECK_ERROR(pro_retry_budget_create(loop, 10, 1, NULL), PRO_EINVAL);
    CHECK_ERROR(pro_retry_budget_create(loop, 10, 0, &budget), PRO_EINVAL);
    pro_retry_budget_destroy(budget);
}

BARE_TEST(retry, without_memory_it_fails_and_leaks_nothing) {
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        pro_loop *loop = test_loop(NULL);
        pro_request nop = pro_nop();
        pro_request attempts[] = {pro_fail(PRO_EOF), pro_all(&nop, NULL, 1)};
        pro_retry_options options = hasty;
        memory_fail_after(allowed);
        int error = pro_retry_budget_create(loop, 10, 1, &options.budget);
        if (!error)
            error = pro_block_on(loop, pro_retry(give, attempts, &options)).error;
        refused = memory_restore();
        CHECK_ERROR(error, refused ? PRO_ENOMEM : 0);
        pro_retry_budget_destroy(options.budget);
        CHECK_OK(pro_loop_destroy(loop));
    }
}
