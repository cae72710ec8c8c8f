/* Coroutines, and the registers that a switch must keep. */
#include "fibers.h"

#include <fenv.h>

static pro_coroutine *create(pro_loop *loop, pro_coroutine_fn *function, void *arg) {
    pro_coroutine *coroutine;
    CHECK_OK(pro_coroutine_create(loop, function, arg, 0, &coroutine));
    return coroutine;
}

static void *converse(pro_coroutine *self, void *arg) {
    void *value = arg;
    CHECK_OK(pro_coroutine_yield(self, &value));
    CHECK_TEXT(value, "reply");
    CHECK_OK(pro_coroutine_yield(self, NULL));
    return "end";
}

BARE_TEST(coroutine, passes_values_both_ways_without_a_loop) {
    pro_coroutine *coroutine = create(NULL, converse, "first");
    void *value = NULL;
    CHECK_OK(pro_coroutine_resume(coroutine, &value));
    CHECK_TEXT(value, "first");
    value = "reply";
    CHECK_OK(pro_coroutine_resume(coroutine, &value));
    CHECK(!value);
    CHECK_ERROR(pro_coroutine_resume(coroutine, &value), PRO_EOF);
    CHECK_TEXT(value, "end");
    CHECK_ERROR(pro_coroutine_resume(coroutine, &value), PRO_ECLOSED);
    CHECK_OK(pro_coroutine_destroy(coroutine));
}

static void *yield_until_destroyed(pro_coroutine *self, void *cleanups) {
    CHECK_ERROR(pro_coroutine_resume(self, NULL), PRO_EDEADLOCK);
    CHECK_ERROR(pro_coroutine_destroy(self), PRO_EBUSY);
    CHECK_ERROR(pro_coroutine_yield(self, NULL), PRO_ECANCELED);
    CHECK_ERROR(pro_coroutine_yield(self, NULL), PRO_ECANCELED);
    count_call(cleanups);
    return NULL;
}

TEST(coroutine, destroying_lets_it_clean_up_even_after_the_loop) {
    int cleanups = 0;
    CHECK_OK(pro_coroutine_destroy(create(loop, yield_until_destroyed, &cleanups)));
    CHECK_EQ(cleanups, 0);
    pro_coroutine *coroutine = create(loop, yield_until_destroyed, &cleanups);
    CHECK_OK(pro_coroutine_resume(coroutine, NULL));
    CHECK_ERROR(pro_coroutine_yield(coroutine, NULL), PRO_EINVAL);
    CHECK_OK(pro_loop_destroy(loop));
    CHECK_OK(pro_coroutine_destroy(coroutine));
    CHECK_EQ(cleanups, 1);
}

static void *sleep_between_yields(pro_coroutine *self, void *arg) {
    do
        CHECK_OK(pro_await(pro_sleep(0)));
    while (!pro_coroutine_yield(self, &(void *){arg}));
    return NULL;
}

static void *relay(pro_coroutine *self, void *arg) {
    pro_coroutine *inner = create(pro_fiber_loop(), sleep_between_yields, arg);
    void *value = NULL;
    while (!pro_coroutine_resume(inner, &value) && !pro_coroutine_yield(self, &value))
        continue;
    CHECK_OK(pro_coroutine_destroy(inner));
    return NULL;
}

static pro_result meddle(void *awaiting) {
    CHECK_ERROR(pro_coroutine_resume(awaiting, NULL), PRO_EDEADLOCK);
    CHECK_ERROR(pro_coroutine_yield(awaiting, NULL), PRO_EINVAL);
    return SUCCESS;
}

FIBER_TEST(coroutine, nests_and_awaits_inside_a_fiber) {
    pro_coroutine *outer = create(loop, relay, "item");
    pro_fiber *meddler = spawn(loop, meddle, outer);
    for (int i = 0; i < 3; i++) {
        void *value = NULL;
        CHECK_OK(pro_coroutine_resume(outer, &value));
        CHECK_TEXT(value, "item");
    }
    CHECK_OK(reap(meddler));
    CHECK_OK(pro_coroutine_destroy(outer));
}

static double third(void) {
    volatile double one = 1;
    return one / 3;
}

static void *round_upward(pro_coroutine *self, void *nearest) {
    CHECK_EQ(fesetround(FE_UPWARD), 0);
    CHECK_OK(pro_coroutine_yield(self, NULL));
    CHECK_EQ(fegetround(), FE_UPWARD);
    CHECK(third() > *(double *)nearest);
    return NULL;
}

BARE_TEST(coroutine, has_its_own_rounding_mode) {
    double nearest = third();
    pro_coroutine *coroutine = create(NULL, round_upward, &nearest);
    CHECK_OK(pro_coroutine_resume(coroutine, NULL));
    CHECK_EQ(fegetround(), FE_TONEAREST);
    CHECK(third() == nearest);
    CHECK_ERROR(pro_coroutine_resume(coroutine, NULL), PRO_EOF);
    CHECK_OK(pro_coroutine_destroy(coroutine));
}

/* Keeps more values alive across `step` than any ABI has saved registers. */
static uint64_t churn(uint64_t seed, int (*step)(pro_coroutine *, void **), pro_coroutine *other) {
    uint64_t a = seed, b = 2, c = 3, d = 5, e = 7, f = 11, g = 13, h = 17, i = 19, j = 23;
    double p = (double)seed, q = 2, r = 3, s = 4, t = 5, u = 6, v = 7, w = 8;
    for (int round = 0; round < 9; round++) {
        if (step)
            CHECK_OK(step(other, NULL));
        a += j, b ^= a, c += b, d ^= c, e += d, f ^= e, g += f, h ^= g, i += h, j ^= i;
        p += w, q += p, r += q, s += r, t += s, u += t, v += u, w = v / 64;
    }
    return a + b + c + d + e + f + g + h + i + j + (uint64_t)(p + q + r + s + t + u + v + w);
}

static void *churn_inside(pro_coroutine *self, void *sum) {
    _Alignas(16) char aligned[16];
    void *volatile address = aligned;
    CHECK_EQ((uintptr_t)address % 16, 0);
    *(uint64_t *)sum = churn(1000, pro_coroutine_yield, self);
    return NULL;
}

BARE_TEST(coroutine, keeps_the_registers_of_both_sides) {
    uint64_t inside = 0;
    pro_coroutine *coroutine = create(NULL, churn_inside, &inside);
    CHECK_EQ(churn(1, pro_coroutine_resume, coroutine), churn(1, NULL, NULL));
    CHECK_ERROR(pro_coroutine_resume(coroutine, NULL), PRO_EOF);
    CHECK_EQ(inside, churn(1000, NULL, NULL));
    CHECK_OK(pro_coroutine_destroy(coroutine));
}
