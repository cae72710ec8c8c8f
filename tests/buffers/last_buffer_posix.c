/* On io_uring, a receive borrows its buffer before it knows that there is data. If that was the
 * last one, it turns another receive away, and then gives the buffer back with no handler to run.
 */
#include "support/pressure.h"

typedef struct interference {
    pro_handle *socket;
    pro_time duration;
} interference;

static void take_input_away(pro_op *op, pro_result result, void *arg) {
    (void)op;
    CHECK_OK(result);
    const interference *self = arg;
    char byte;
    (void)recv((int)pro_handle_fd(self->socket), &byte, 1, MSG_DONTWAIT);
    for (pro_time end = pro_now() + self->duration; pro_now() < end;)
        continue;
}

/* Three sockets become readable together. The third one's handler empties one of the others. */
static void expect_both_tried(pro_time spin, pro_time handler_time, size_t emptied) {
    pro_loop *loop = test_loop(
        &(pro_loop_options){.buffer_size = 16 * KIB, .buffer_pool_bytes = 32 * KIB, .spin = spin});
    pro_buffer *other = pro_buffer_take(loop);
    test_pair pairs[] = {unix_pair(loop), unix_pair(loop), unix_pair(loop)};
    probe *receives[] = {start(loop, pro_recv_each(pairs[0].near)),
                         start(loop, pro_recv_each(pairs[1].near))};
    interference *meddling = test_alloc(sizeof *meddling);
    *meddling = (interference){pairs[emptied].near, handler_time};
    CHECK_OK(pro_submit(loop, test_alloc(sizeof(pro_op)), pro_ready(pairs[2].near, PRO_READABLE),
                        take_input_away, meddling));
    run_until_quiet(loop);
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        CHECK_EQ(push(pairs[i].far, "x", 1), 1);
    AWAIT(loop, receives[1 - emptied]->bytes);
    pro_buffer_release(other);
}

BARE_TEST(last_buffer, is_passed_on_by_a_loop_that_catches_up_after_a_slow_handler) {
    for (size_t emptied = 0; emptied < 2; emptied++)
        expect_both_tried(0, PRO_MILLISECOND, emptied);
}

BARE_TEST(last_buffer, is_passed_on_by_a_loop_that_spins) {
    for (size_t emptied = 0; emptied < 2; emptied++)
        expect_both_tried(PRO_MILLISECOND, 0, emptied);
}
