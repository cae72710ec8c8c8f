#include "support/async.h"

#include <sys/stat.h>

static void expect_contents(pro_result result, const char *expected, size_t size) {
    CHECK_EQ(result.bytes, size);
    CHECK_MEMORY(result.pointer, expected, size);
    CHECK_EQ(((char *)result.pointer)[size], 0);
    pro_result_release(&result);
}

TEST(whole_file, is_replaced_and_read_up_to_the_limit) {
    const char *path = test_path("file");
    const size_t sizes[] = {300000, 4096, 2, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char *data = test_pattern(sizes[i] + 1);
        CHECK_BYTES(pro_block_on(loop, pro_write_file(path, data, sizes[i])), sizes[i]);
        pro_result result = pro_block_on(loop, pro_read_file(path, sizes[i]));
        CHECK_OK(result);
        expect_contents(result, data, sizes[i]);
        if (sizes[i])
            CHECK_ERROR(pro_block_on(loop, pro_read_file(path, sizes[i] - 1)), PRO_ETOOLONG);
    }
}

TEST(whole_file, names_what_went_wrong) {
    CHECK_ERROR(pro_block_on(loop, pro_read_file(test_path("missing"), 0)), PRO_ENOENT);
    CHECK_ERROR(pro_block_on(loop, pro_read_file("/", 0)), PRO_EISDIR);
    CHECK_ERROR(pro_block_on(loop, pro_read_file(NULL, 0)), PRO_EINVAL);
    CHECK_ERROR(pro_block_on(loop, pro_timeout(pro_read_file("/", 0), -1)), PRO_ETIMEDOUT);
    need_real_system("/dev/zero");
    pro_result endless = pro_block_on(loop, pro_read_file("/dev/zero", 100000));
    CHECK_ERROR(endless, PRO_ETOOLONG);
    pro_result_release(&endless);
}

TEST(whole_file, may_have_no_size) {
    pro_result result = pro_block_on(loop, pro_read_file("/proc/self/status", 0));
    if (result.error == PRO_ENOENT)
        SKIP("there is no /proc");
    CHECK_OK(result);
    CHECK_CONTAINS(result.pointer, "Pid:");
    pro_result_release(&result);
}

TEST(whole_file, may_be_a_named_pipe) {
    enum {
        SIZE = 200000
    };
    const char *path = test_path("pipe");
    CHECK_EQ(mkfifo(path, 0600), 0);
    char *data = test_pattern(SIZE);
    probe *reading = start(loop, pro_read_file(path, 0));
    pro_result written;
    do /* until the reader has it open */
        written = pro_block_on(loop, pro_write_file(path, data, SIZE));
    while (written.error == PRO_ENODEV);
    CHECK_BYTES(written, SIZE);
    CHECK_OK(finish(reading));
    expect_contents(reading->result, data, SIZE);
}

TEST(whole_file, a_cancel_loses_nothing) {
    test_pair pair = pipe_pair(loop);
    send_text(pair.far, "partial");
    probe *reading = start(loop, pro_read_to_end(pair.near, 0));
    settle(loop);
    pro_cancel(&reading->op);
    CHECK_ERROR(finish(reading), PRO_ECANCELED);
    size_t got = reading->result.bytes;
    expect_contents(reading->result, "partial", got);
    pro_handle_close(pair.far);
    expect_contents(pro_block_on(loop, pro_read_to_end(pair.near, 0)), &"partial"[got], 7 - got);
}
