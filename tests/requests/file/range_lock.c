/* Locks on ranges of bytes. */
#include "storage.h"

typedef struct rivals {
    pro_handle *folder;
    pro_handle *first;
    pro_handle *second;
} rivals;

static rivals open_twice(pro_loop *loop) {
    NEED(PRO_HAS_RANGE_LOCKS);
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *first = make_file(folder, "file", "abc", 3);
    return (rivals){folder, first, open_in(folder, "file", READ_WRITE)};
}

TEST(range_lock, excludes_other_handles_from_exactly_its_bytes) {
    rivals file = open_twice(loop);
    uint64_t far = UINT64_C(5) << 32;
    DOES(pro_lock_range(file.first, far, 10, 0));
    GIVES(pro_lock_range(file.second, far + 9, 1, PRO_LOCK_SHARED), PRO_ELOCKED);
    GIVES(pro_lock_range(file.second, 1, 0, 0), PRO_ELOCKED);
    DOES(pro_lock_range(file.second, 0, far, 0));
    DOES(pro_lock_range(file.second, far + 10, 0, 0));
    GIVES(pro_lock_range(file.first, INT64_MAX - 1, 1, 0), PRO_ELOCKED);
    CHECK_BYTES(RUN(pro_write_at(file.first, "x", 1, 0)), 1); /* they are advisory */

    DOES(pro_unlock_range(file.first, far + 4, 2));
    DOES(pro_lock_range(file.second, far + 4, 2, 0));
    GIVES(pro_lock_range(file.second, far + 3, 1, 0), PRO_ELOCKED);
    GIVES(pro_lock_range(file.second, far + 6, 1, 0), PRO_ELOCKED);
}

TEST(range_lock, a_failed_upgrade_keeps_the_shared_lock) {
    rivals file = open_twice(loop);
    DOES(pro_lock_range(file.first, 0, 10, PRO_LOCK_SHARED));
    DOES(pro_lock_range(file.second, 0, 10, PRO_LOCK_SHARED));
    GIVES(pro_lock_range(file.first, 0, 10, 0), PRO_ELOCKED);
    GIVES(pro_lock_range(file.second, 0, 10, 0), PRO_ELOCKED);
    DOES(pro_unlock_range(file.second, 0, 0));
    DOES(pro_lock_range(file.first, 0, 10, 0));
    GIVES(pro_lock_range(file.second, 0, 1, PRO_LOCK_SHARED), PRO_ELOCKED);
    DOES(pro_lock_range(file.first, 0, 10, PRO_LOCK_SHARED));
    DOES(pro_lock_range(file.second, 0, 1, PRO_LOCK_SHARED));
}

TEST(range_lock, a_test_sees_only_others_and_takes_nothing) {
    rivals file = open_twice(loop);
    pro_handle *reader = open_in(file.folder, "file", PRO_OPEN_READ);
    DOES(pro_test_lock_range(file.second, 0, 0, 0));
    DOES(pro_lock_range(file.first, 5, 1, PRO_LOCK_SHARED));
    DOES(pro_test_lock_range(file.first, 5, 1, 0));
    DOES(pro_test_lock_range(reader, 5, 1, PRO_LOCK_SHARED));
    GIVES(pro_test_lock_range(reader, 0, 6, 0), PRO_ELOCKED);
    DOES(pro_lock_range(file.first, 5, 1, 0));
    GIVES(pro_test_lock_range(reader, 5, 1, PRO_LOCK_SHARED), PRO_ELOCKED);
}

TEST(range_lock, ends_with_its_own_handle_and_no_other) {
    rivals file = open_twice(loop);
    DOES(pro_lock_range(file.first, 0, 1, 0));
    DOES(pro_close(open_in(file.folder, "file", READ_WRITE)));
    DOES(pro_unlock_range(file.second, 0, 0));
    GIVES(pro_lock_range(file.second, 0, 1, 0), PRO_ELOCKED);
    for (int i = 0; i < 100; i++) /* enough for io_uring to register the descriptor */
        DOES(pro_read_at(file.first, &(char){0}, 1, 0));
    DOES(pro_close(file.first));
    DOES(pro_lock_range(file.second, 0, 1, 0));
    GIVES(pro_unlock_range(file.first, 0, 1), PRO_ECLOSED);
}

TEST(range_lock, a_waiter_ends_with_the_lock_a_deadline_or_a_close) {
    rivals file = open_twice(loop);
    DOES(pro_lock_range(file.first, 0, 2, 0));
    pro_handle *third = open_in(file.folder, "file", READ_WRITE);
    probe *closed = start(loop, pro_lock_range(third, 0, 1, PRO_LOCK_WAIT));
    probe *patient = start(loop, pro_lock_range(file.second, 1, 1, PRO_LOCK_WAIT));
    pro_request hasty = pro_lock_range(file.second, 0, 1, PRO_LOCK_WAIT);
    GIVES(pro_timeout(hasty, 10 * PRO_MILLISECOND), PRO_ETIMEDOUT);
    CHECK_EQ(patient->finals + closed->finals, 0);
    DOES(pro_unlock_range(file.first, 1, 1));
    CHECK_OK(finish(patient));
    GIVES(pro_test_lock_range(file.first, 1, 1, 0), PRO_ELOCKED);
    DOES(pro_close(third));
    CHECK_ERROR(finish(closed), PRO_ECANCELED);
}

TEST(range_lock, many_waiters_on_a_few_ranges_each_get_a_turn) {
    enum {
        COUNT = 120,
        RANGES = 6
    };
    rivals file = open_twice(loop);
    DOES(pro_lock_range(file.first, 0, 0, 0));
    pro_handle *handles[COUNT];
    probe *waiters[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        handles[i] = open_in(file.folder, "file", READ_WRITE);
        waiters[i] = start(loop, pro_lock_range(handles[i], i % RANGES, 1, PRO_LOCK_WAIT));
    }
    DOES(pro_unlock_range(file.first, 0, 0));
    for (size_t served = 0; served < COUNT;) {
        size_t before = served;
        for (size_t i = 0; i < COUNT; i++) {
            if (!handles[i] || !waiters[i]->finals)
                continue;
            CHECK_OK(waiters[i]->result);
            GIVES(pro_test_lock_range(file.first, i % RANGES, 1, 0), PRO_ELOCKED);
            DOES(pro_close(handles[i]));
            handles[i] = NULL;
            served++;
        }
        if (served == before)
            CHECK_OK(pro_loop_run_once(loop, PRO_FOREVER));
    }
}

TEST(range_lock, unlocking_needs_neither_time_nor_memory) {
    rivals file = open_twice(loop);
    DOES(pro_lock_range(file.first, 0, 2, 0));
    DOES(pro_deadline(pro_unlock_range(file.first, 0, 1), 1));
    memory_fail_after(0);
    pro_result unlocked = RUN(pro_unlock_range(file.first, 1, 1));
    memory_restore();
    CHECK_OK(unlocked);
    DOES(pro_lock_range(file.second, 0, 2, 0));
}

TEST(range_lock, bad_arguments_are_named) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    GIVES(pro_lock_range(file, INT64_MAX, 2, 0), PRO_EINVAL);
    GIVES(pro_unlock_range(file, UINT64_MAX, 0), PRO_EINVAL);
    GIVES(pro_lock_range(file, 0, 1, 1 << 9), PRO_EINVAL);
    GIVES(pro_test_lock_range(file, 0, 1, PRO_LOCK_WAIT), PRO_EINVAL);
    GIVES(pro_lock_range(folder, 0, 1, 0), PRO_EISDIR);
    GIVES(pro_unlock_range(NULL, 0, 1), PRO_EINVAL);
    int refusal = pro_capabilities() & PRO_HAS_RANGE_LOCKS ? PRO_EBADF : PRO_ENOTSUP;
    GIVES(pro_lock_range(open_in(folder, "file", PRO_OPEN_READ), 0, 1, PRO_LOCK_WAIT), refusal);
    GIVES(pro_lock_range(open_in(folder, "file", PRO_OPEN_WRITE), 0, 1, PRO_LOCK_SHARED), refusal);
}
