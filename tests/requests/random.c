#include "support/common.h"

/* Chance alone fails none of these checks as often as once in 2^64 runs. */

static const char zeros[16];

BARE_TEST(random, fills_exactly_what_was_asked_across_system_calls) {
    const size_t sizes[] = {16, 255, 256, 257, 100000};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = sizes[i];
        char *data = (char *)test_alloc(size + 2 * sizeof zeros) + sizeof zeros;
        CHECK_OK(pro_random(data, size));
        CHECK_MEMORY(data - sizeof zeros, zeros, sizeof zeros);
        CHECK_MEMORY(data + size, zeros, sizeof zeros);
        for (size_t at = 0; at + sizeof zeros <= size; at++) {
            CHECK(memcmp(data + at, zeros, sizeof zeros) != 0);
            CHECK(!at || memcmp(data + at, data, sizeof zeros) != 0);
        }
    }
}

static void draw(void *bytes) {
    CHECK_OK(pro_random(bytes, 16));
}

static pro_result draw_in_fiber(void *bytes) {
    draw(bytes);
    return (pro_result){0};
}

TEST(random, differs_on_every_call_inside_a_loop_or_outside) {
    char drawn[5][16] = {{0}};
    draw(drawn[1]);
    draw(drawn[2]);
    on_another_thread(draw, drawn[3]);
    CHECK_OK(pro_block_on(loop, pro_fiber_run(draw_in_fiber, drawn[4], NULL)));
    for (size_t i = 0; i < COUNT_OF(drawn); i++)
        for (size_t j = 0; j < i; j++)
            CHECK(memcmp(drawn[i], drawn[j], sizeof drawn[i]) != 0);
}

BARE_TEST(random, needs_memory_unless_the_size_is_zero) {
    CHECK_OK(pro_random(NULL, 0));
    CHECK_ERROR(pro_random(NULL, 1), PRO_EINVAL);
}
