/* Writes with flags of their own, and writing zeros. tests/faults/write_flags.c has the failures.
 */
#include "storage.h"

TEST(write_flags, every_kind_of_write_takes_every_flag_that_cannot_fail) {
    pro_handle *folder = make_folder(loop, "in");
    pro_handle *file = make_file(folder, "file", "", 0);
    static const unsigned sets[] = {0,
                                    PRO_WRITE_DURABLE,
                                    PRO_WRITE_SYNC,
                                    PRO_WRITE_UNCACHED,
                                    PRO_WRITE_DURABLE | PRO_WRITE_UNCACHED,
                                    PRO_WRITE_DURABLE | PRO_WRITE_SYNC | PRO_WRITE_UNCACHED};
    size_t half = COUNT_OF(sets) * 30;
    char *data = test_pattern(2 * half);
    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        char *low = data + i * 30, *high = low + half;
        pro_iovec lows[] = {{low + 10, 5}, {low + 15, 15}}, highs[] = {{high + 10, 20}};
        pro_request writes[] = {pro_write(file, low, 10), pro_writev(file, lows, 2),
                                pro_write_at(file, high, 10, half + i * 30),
                                pro_writev_at(file, highs, 1, half + i * 30 + 10)};
        probe *started[COUNT_OF(writes)];
        for (size_t j = 0; j < COUNT_OF(writes); j++)
            started[j] = start(loop, pro_write_with(writes[j], sets[i]));
        for (size_t j = 0; j < COUNT_OF(writes); j++)
            CHECK_BYTES(finish(started[j]), j % 2 ? 20 : 10);
        CHECK_BYTES(RUN(pro_write_with(pro_write(file, NULL, 0), sets[i])), 0);
        CHECK_BYTES(RUN(pro_write_with(pro_writev_at(file, NULL, 0, 0), sets[i])), 0);
    }
    expect_file(folder, "file", data, 2 * half);
}

TEST(write_flags, appends_and_syncs_mix_in_order) {
    enum {
        COUNT = 60
    };
    pro_handle *folder = make_folder(loop, "in");
    pro_handle *file = open_in(folder, "file", PRO_OPEN_CREATE | PRO_OPEN_APPEND);
    char *data = test_pattern(COUNT);
    probe *writes[COUNT], *syncs[COUNT];
    for (unsigned i = 0; i < COUNT; i++) {
        writes[i] = start(loop, pro_write_with(pro_write(file, data + i, 1), i % 3));
        syncs[i] = start(loop, pro_sync_data(file));
    }
    for (unsigned i = 0; i < COUNT; i++) {
        CHECK_BYTES(finish(writes[i]), 1);
        CHECK_OK(finish(syncs[i]));
    }
    expect_file(folder, "file", data, COUNT);
}

TEST(write_flags, only_a_write_to_a_file_takes_them) {
    pro_handle *file = make_file(make_folder(loop, "in"), "file", "", 0);
    test_pair pair = tcp_pair(loop);
    char text[] = "x";
    probe *ahead = start(loop, pro_write(pair.near, "a", 1));
    probe *flagged = start(
        loop, pro_write_with(pro_writev(pair.near, &(pro_iovec){text, 1}, 1), PRO_WRITE_SYNC));
    CHECK_BYTES(finish(ahead), 1);
    CHECK_ERROR(finish(flagged), PRO_EINVAL);
    GIVES(pro_write_with(pro_write(pair.near, text, 1), PRO_WRITE_DURABLE), PRO_EINVAL);
    GIVES(pro_write_with(pro_send(pair.near, pro_buffer_take(loop)), PRO_WRITE_DURABLE),
          PRO_EINVAL);
    send_text(pair.near, "b");
    expect_text(pair.far, "ab");
    GIVES(pro_write_with(pro_read_at(file, text, 1, 0), PRO_WRITE_DURABLE), PRO_EINVAL);
    GIVES(pro_write_with(pro_write_at(file, text, 1, 0), 1 << 7), PRO_EINVAL);
    GIVES(pro_write_with(pro_timeout(pro_write(file, text, 1), 0), PRO_WRITE_SYNC), PRO_ETIMEDOUT);
    CHECK_EQ(info_of(file).size, 0);
}

/* Which files can tell depends on the kernel and the file system. */
TEST(write_flags, no_wait_writes_all_or_says_why_not_and_never_fails_the_handle) {
    pro_handle *file = make_file(make_folder(loop, "in"), "file", "old", 3);
    for (unsigned more = 0; more <= PRO_WRITE_SYNC; more++) {
        DOES(pro_write_at(file, "old", 3, 0));
        unsigned flags = PRO_WRITE_NO_WAIT | more;
        pro_result written = RUN(pro_write_with(pro_write_at(file, "new", 3, 0), flags));
        CHECK(!written.error || written.error == PRO_EAGAIN || written.error == PRO_ENOTSUP);
        char text[4] = "";
        DOES(pro_read_at(file, text, 3, 0));
        CHECK_TEXT(text, written.error ? "old" : "new");
        DOES(pro_sync(file));
    }
}

TEST(write_flags, a_direct_write_that_needs_new_blocks_does_not_wait_for_them) {
    pro_handle *file = open_direct(make_folder(loop, "in"), "file");
    char *block = aligned_memory(loop, BLOCK);
    unsigned flags = PRO_WRITE_NO_WAIT | PRO_WRITE_DURABLE;
    pro_result written =
        run_or_skip(loop, pro_write_with(pro_write_at(file, block, BLOCK, 0), flags));
    CHECK_ERROR(written, PRO_EAGAIN);
    CHECK_EQ(info_of(file).size, 0);
    CHECK_BYTES(RUN(pro_write_with(pro_write_at(file, block, BLOCK, 0), PRO_WRITE_SYNC)), BLOCK);
}

TEST(write_zeros, overwrites_and_extends_with_real_blocks) {
    pro_handle *folder = make_folder(loop, "in");
    pro_handle *file = make_file(folder, "file", "abcdef", 6);
    size_t size = 3 * MIB + 5;
    CHECK_BYTES(RUN(pro_write_zeros(file, 1, 2)), 2);
    CHECK_BYTES(RUN(pro_write_zeros(file, 5, size - 5)), size - 5);
    CHECK_BYTES(RUN(pro_write_zeros(file, 2 * size, 0)), 0);
    char *expected = test_alloc(size);
    memcpy(expected, "a\0\0de", 6);
    expect_file(folder, "file", expected, size);
    CHECK_BYTES(RUN(pro_find_data(file, 0)), size);
}

TEST(write_zeros, has_the_rules_of_a_write) {
    pro_handle *folder = make_folder(loop, "in");
    put_text(folder, "text", "abc");
    GIVES(pro_write_zeros(open_in(folder, "text", PRO_OPEN_READ), 0, 1), PRO_EBADF);
    GIVES(pro_write_zeros(open_in(folder, "text", PRO_OPEN_APPEND), 0, 1), PRO_EINVAL);
    GIVES(pro_write_zeros(open_in(folder, "text", READ_WRITE), INT64_MAX, 1), PRO_EINVAL);
    GIVES(pro_write_zeros(folder, 0, 1), PRO_EISDIR);
    GIVES(pro_write_zeros(NULL, 0, 1), PRO_EINVAL);
    expect_file_text(folder, "text", "abc");

    pro_handle *direct = open_direct(folder, "direct");
    GIVES(pro_write_zeros(direct, 0, BLOCK + 1), PRO_EALIGN);
    CHECK_BYTES(RUN(pro_write_zeros(direct, 0, 2 * MIB + BLOCK)), 2 * MIB + BLOCK);
    expect_file(folder, "direct", test_alloc(2 * MIB + BLOCK), 2 * MIB + BLOCK);
}
