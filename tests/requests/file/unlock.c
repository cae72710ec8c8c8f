/* Giving up a lock when everything else has been told to stop. */
#include "storage.h"

#include <proactor/extend.h>

typedef struct rivals {
    pro_handle *holder;
    pro_handle *other;
} rivals;

static rivals lock_a_file(pro_loop *loop) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *holder = make_file(folder, "file", "", 0);
    DOES(pro_lock_file(holder, 0));
    return (rivals){holder, open_in(folder, "file", READ_WRITE)};
}

static pro_result wait_then_unlock(void *file) {
    CHECK_ERROR(pro_await(pro_never()), PRO_ECANCELED);
    return pro_await(pro_unlock_file(file));
}

TEST(unlock, works_in_a_cancelled_fiber) {
    rivals file = lock_a_file(loop);
    probe *fiber = start(loop, pro_fiber_run(wait_then_unlock, file.holder, NULL));
    settle(loop);
    pro_cancel(&fiber->op);
    CHECK_OK(finish(fiber));
    DOES(pro_lock_file(file.other, 0));
}

TEST(unlock, ignores_a_deadline_but_not_a_close) {
    rivals file = lock_a_file(loop);
    DOES(pro_deadline(pro_unlock_file(file.holder), 1));
    DOES(pro_lock_file(file.other, 0));
    DOES(pro_close(file.holder));
    GIVES(pro_unlock_file(file.holder), PRO_ECLOSED);
    GIVES(pro_unlock_file(NULL), PRO_EINVAL);
}

TEST(unlock, needs_no_memory) {
    rivals file = lock_a_file(loop);
    pro_parcel parcel;
    CHECK_OK(pro_handle_pack(file.holder, &parcel));
    pro_loop *cold = test_loop(NULL); /* it has no thread yet */
    CHECK_OK(pro_handle_unpack(cold, &parcel, &file.holder));
    keep(file.holder);
    for (uint64_t allowed = 0; allowed < 3; allowed++) {
        memory_fail_after(allowed);
        pro_result unlocked = pro_block_on(cold, pro_unlock_file(file.holder));
        CHECK(memory_restore() || allowed);
        CHECK_OK(unlocked);
        DOES(pro_lock_file(file.other, 0));
        DOES(pro_unlock_file(file.other));
        CHECK_OK(pro_block_on(cold, pro_lock_file(file.holder, 0)));
    }
}

static void do_nothing(pro_op *op) {
    (void)op;
}

static PER_TEST pro_op *slow_write;

static void note_start(pro_op *op) {
    slow_write = op;
}

TEST(unlock, in_a_cancelled_sequence_waits_for_the_step_before_it) {
    static const pro_class slow = {.name = "slow", .start = note_start, .cancel = do_nothing};
    rivals file = lock_a_file(loop);
    pro_request steps[] = {{.kind = &slow}, pro_nop(), pro_unlock_file(file.holder)};
    probe *sequence = start(loop, pro_sequence(steps, NULL, COUNT_OF(steps)));
    pro_cancel(&sequence->op);
    GIVES(pro_timeout(pro_lock_file(file.other, PRO_LOCK_WAIT), 20 * PRO_MILLISECOND),
          PRO_ETIMEDOUT);
    pro_op_finish(slow_write, (pro_result){0});
    CHECK_ERROR(finish(sequence), PRO_ECANCELED);
    DOES(pro_lock_file(file.other, 0));
}
