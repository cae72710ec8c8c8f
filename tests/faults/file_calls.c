/* File calls on a system that refuses or fails one of their steps. */
#include "core/loop.h"
#include "faults.h"
#include "os/file.h"

static backend_methods real;
static os_call_code refused_code;
static int refusal;

/* Of the opens, only that of an unnamed file is refused. */
static int64_t refuse(backend *self, const os_call *call) {
    bool refused = call->code == refused_code &&
                   (call->code != CALL_OPEN || ((os_open *)call->data)->flags & PRO_OPEN_UNNAMED);
    return refused ? -refusal : real.perform(self, call);
}

static pro_loop *loop_that_refuses(os_call_code code, int error) {
    pro_loop *loop = test_loop(NULL);
    real = loop->backend->methods;
    loop->backend->methods.perform = refuse;
    refused_code = code;
    refusal = error;
    return loop;
}

static pro_result replace_with(pro_loop *loop, const char *text) {
    return pro_block_on(loop, pro_replace_file(NULL, test_path("file"), text, strlen(text), 0600));
}

static void expect_only(pro_loop *loop, const char *text) {
    pro_result found = pro_block_on(loop, pro_read_file(test_path("file"), 0));
    CHECK_OK(found);
    CHECK_TEXT(found.pointer, text);
    pro_result_release(&found);
    probe *listing = start(loop, pro_list(NULL, test_path("."), 0));
    CHECK_ERROR(finish(listing), PRO_EOF);
    CHECK_EQ(listing->results, 1);
}

BARE_TEST(replace, uses_a_named_file_where_it_cannot_make_or_link_an_unnamed_one) {
    pro_loop *loop = loop_that_refuses(CALL_OPEN, EOPNOTSUPP);
    CHECK_BYTES(replace_with(loop, "one"), 3);
    expect_only(loop, "one");
    refused_code = CALL_LINK_OPEN;
    refusal = EPERM;
    CHECK_BYTES(replace_with(loop, "two"), 3);
    expect_only(loop, "two");
}

BARE_TEST(replace, a_link_or_rename_that_fails_leaves_only_the_old_file) {
    pro_loop *loop = loop_that_refuses(CALL_LINK_OPEN, ENOSPC);
    CHECK_OK(pro_block_on(test_loop(NULL), pro_write_file(test_path("file"), "old", 3)));
    pro_result unnamed =
        pro_block_on(loop, pro_open(test_path("."), PRO_OPEN_WRITE | PRO_OPEN_UNNAMED, 0));
    if (unnamed.error)
        SKIP("the file system has no unnamed files");
    pro_result_release(&unnamed);
    CHECK_ERROR(replace_with(loop, "new"), PRO_ENOSPC);
    expect_only(loop, "old");
    refused_code = CALL_RENAME;
    CHECK_ERROR(replace_with(loop, "new"), PRO_ENOSPC);
    expect_only(loop, "old");
}

BARE_TEST(writeback, a_failure_of_the_device_is_remembered) {
    pro_loop *loop = loop_that_refuses(CALL_START_WRITEBACK, EOPNOTSUPP);
    pro_handle *file =
        open_handle(loop, pro_open(test_path("file"), PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600));
    CHECK_ERROR(pro_block_on(loop, pro_start_writeback(file, 0, 0)), PRO_ENOTSUP);
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
    refusal = EIO;
    CHECK_ERROR(pro_block_on(loop, pro_start_writeback(file, 0, 0)), PRO_EIO);
    CHECK_ERROR(pro_block_on(loop, pro_sync(file)), PRO_EUNSYNCED);
}
