/* Opening, describing, reading and writing files, and sending them. */
#include "support/common.h"

static pro_file_info info_of(pro_loop *loop, const char *name) {
    pro_file_info info;
    CHECK_OK(pro_block_on(loop, pro_stat(test_path(name), &info)));
    return info;
}

TEST(open, says_why_it_cannot) {
    file_with(loop, "file", "abc", 3);
    pro_file_info info;
    CHECK_GIVES(loop, pro_open(test_path("missing"), 0, 0), PRO_ENOENT);
    CHECK_GIVES(loop, pro_open("", 0, 0), PRO_ENOENT);
    CHECK_GIVES(loop, pro_stat("", &info), PRO_ENOENT);
    CHECK_GIVES(loop, pro_open(test_path("file"), PRO_OPEN_EXCLUSIVE, 0600), PRO_EEXIST);
    CHECK_GIVES(loop, pro_open(test_path("file"), PRO_OPEN_DIRECTORY, 0), PRO_ENOTDIR);
    CHECK_GIVES(loop, pro_stat(test_path("file/below"), &info),
                ON_WINDOWS ? PRO_ENOENT : PRO_ENOTDIR);
    CHECK_GIVES(loop, pro_open(test_path("."), PRO_OPEN_WRITE, 0), PRO_EISDIR);
    char *long_name = memset(test_alloc(100000), 'n', 99999);
    CHECK_GIVES(loop, pro_open(long_name, 0, 0), PRO_ENAMETOOLONG);
}

TEST(open, truncates_and_appends_only_when_told) {
    const char *path = test_path(ON_WINDOWS ? "f \xc3\xa9" : "f\xc3\xa9 \n");
    send_text(open_handle(loop, pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600)), "abc");
    send_text(open_handle(loop, pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_CREATE, 0600)), "X");
    send_text(open_handle(loop, pro_open(path, PRO_OPEN_APPEND, 0)), "d");
    pro_handle *reader = open_handle(loop, pro_open(path, 0, 0644));
    expect_text(reader, "Xbcd");
    CHECK_GIVES(loop, pro_write_at(reader, "x", 1, 0), PRO_EBADF);
    pro_handle *writer = open_handle(loop, pro_open(path, PRO_OPEN_WRITE | PRO_OPEN_TRUNCATE, 0));
    char byte;
    CHECK_GIVES(loop, pro_read_at(reader, &byte, 1, 0), PRO_EOF);
    CHECK_GIVES(loop, pro_read_at(writer, &byte, 1, 0), PRO_EBADF);
}

TEST(stat, every_way_describes_the_same_file) {
    pro_handle *file = file_with(loop, "file", "abc", 3);
    pro_handle *directory = open_handle(loop, pro_open(test_path("."), PRO_OPEN_DIRECTORY, 0));
    CHECK_EQ(pro_handle_type_of(file), PRO_HANDLE_FILE);
    CHECK_EQ(pro_handle_type_of(directory), PRO_HANDLE_DIRECTORY);
    pro_file_info infos[4] = {info_of(loop, "file")};
    CHECK_OK(pro_block_on(loop, pro_stat_handle(file, &infos[1])));
    CHECK_OK(pro_block_on(loop, pro_stat_at(directory, "file", 0, &infos[2])));
    open_handle(loop, pro_open_at(directory, "file", 0, 0, &infos[3]));
    CHECK_EQ(infos[0].type, PRO_FILE_REGULAR);
    CHECK_EQ(infos[0].size, 3);
    CHECK_EQ(infos[0].links, 1);
    CHECK_EQ(infos[0].permissions, PERMISSIONS_KEPT(0600));
    for (size_t i = 1; i < COUNT_OF(infos); i++)
        CHECK_MEMORY(&infos[i], &infos[0], sizeof infos[0]);
    CHECK_EQ(info_of(loop, ".").type, PRO_FILE_DIRECTORY);
    char byte;
    CHECK_GIVES(loop, pro_read(directory, &byte, 1), PRO_EISDIR);
}

TEST(file, a_positioned_read_stops_short_only_at_the_end) {
    pro_handle *file = file_with(loop, "file", "abcdef", 6);
    char text[16] = "";
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, text, sizeof text, 2)), 4);
    CHECK_TEXT(text, "cdef");
    CHECK_GIVES(loop, pro_read_at(file, text, 1, 6), PRO_EOF);
    CHECK_GIVES(loop, pro_read_at(file, text, 1, 1000), PRO_EOF);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, text, 0, 0)), 0);
    expect_text(file, "ab");
}

TEST(file, impossible_offsets_and_handles_are_refused) {
    pro_handle *file = file_with(loop, "file", "abc", 3);
    test_pair pipe = pipe_pair(loop);
    char byte;
    CHECK_GIVES(loop, pro_read_at(file, &byte, 1, UINT64_MAX), PRO_EINVAL);
    CHECK_GIVES(loop, pro_write_at(file, "x", 1, UINT64_MAX), PRO_EINVAL);
    CHECK_GIVES(loop, pro_send_file(pipe.far, file, UINT64_MAX, 1), PRO_EINVAL);
    CHECK_GIVES(loop, pro_read_at(file, NULL, 1, 0), PRO_EINVAL);
    CHECK_GIVES(loop, pro_stat_handle(file, NULL), PRO_EINVAL);
    CHECK_GIVES(loop, pro_read_at(pipe.near, &byte, 1, 0), PRO_ESPIPE);
    CHECK_GIVES(loop, pro_write_at(unix_pair(loop).far, "x", 1, 0), PRO_ESPIPE);
    expect_text(file, "abc");
}

TEST(file, positioned_ops_run_together_and_finish_whole) {
    enum {
        BLOCKS = 128
    };
    const size_t block = 20 * KIB;
    const char *data = test_pattern(BLOCKS * block);
    char *got = test_alloc(BLOCKS * block);
    pro_handle *file = file_with(loop, "file", "", 0);
    probe *ops[BLOCKS];
    for (size_t i = BLOCKS; i-- > 0;)
        ops[i] = start(loop, pro_write_at(file, data + i * block, block, i * block));
    for (size_t i = 0; i < BLOCKS; i++) {
        CHECK_BYTES(finish(ops[i]), block);
        restart(ops[i], pro_read_at(file, got + i * block, block, i * block));
    }
    CHECK_OK(pro_block_on(loop, pro_sync(file)));
    for (size_t i = 0; i < BLOCKS; i++)
        CHECK_BYTES(finish(ops[i]), block);
    CHECK_MEMORY(got, data, BLOCKS * block);
}

static void never_finish(pro_op *op) {
    (void)op;
}

TEST(file, positioned_ops_wait_in_neither_of_the_streams_queues) {
    static const pro_class stuck[] = {
        {.name = "stuck read", .flags = PRO_CLASS_READS, .start = never_finish},
        {.name = "stuck write", .flags = PRO_CLASS_WRITES, .start = never_finish}};
    pro_handle *file = file_with(loop, "file", "", 0);
    for (size_t i = 0; i < COUNT_OF(stuck); i++)
        start(loop, (pro_request){.kind = &stuck[i], .handle = file});
    char text[3] = "";
    CHECK_BYTES(pro_block_on(loop, pro_write_at(file, "ab", 2, 0)), 2);
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, text, 2, 0)), 2);
    CHECK_TEXT(text, "ab");
}

TEST(file, as_a_stream_it_advances_its_position_in_order) {
    pro_handle *file = file_with(loop, "file", "", 0);
    start(loop, pro_write(file, "ab", 2));
    start(loop, pro_writev(file, (pro_iovec[]){{"c", 1}, {"de", 2}}, 2));
    CHECK_OK(pro_block_on(loop, pro_send(file, buffer_with(loop, "fgh"))));
    pro_handle *reader = open_handle(loop, pro_open(test_path("file"), 0, 0));
    char text[5] = "";
    start(loop, pro_read(reader, text, 1));
    start(loop, pro_readv(reader, (pro_iovec[]){{text + 1, 1}, {text + 2, 2}}, 2));
    probe *receiving = start(loop, pro_recv_each(reader));
    CHECK_ERROR(finish(receiving), PRO_EOF);
    CHECK_TEXT(text, "abcd");
    CHECK_EQ(receiving->bytes, 4);
    send_text(file, "grown");
    expect_text(reader, "grown");
}

TEST(file, offsets_past_four_gibibytes_work) {
    uint64_t offset = (UINT64_C(1) << 32) + 5;
    pro_handle *file = file_with(loop, "sparse", "near", 4);
    CHECK_BYTES(pro_block_on(loop, pro_write_at(file, "far", 3, offset)), 3);
    char text[8];
    CHECK_BYTES(pro_block_on(loop, pro_read_at(file, text, sizeof text, offset - 1)), 4);
    CHECK_MEMORY(text, "\0far", 4);
    CHECK_EQ(info_of(loop, "sparse").size, offset + 3);
    CHECK_LE(info_of(loop, "sparse").allocated_size, 64 * MIB);
    test_pair pair = tcp_pair(loop);
    CHECK_BYTES(pro_block_on(loop, pro_send_file(pair.far, file, offset, 3)), 3);
    expect_text(pair.near, "far");
}

TEST(send_file, delivers_a_range_to_any_stream) {
    const char *data = test_pattern(3 * MIB);
    pro_handle *file = file_with(loop, "file", data, 3 * MIB);
    test_pair pairs[] = {tcp_pair(loop), narrow_pair(loop), unix_pair(loop), pipe_pair(loop)};
    size_t sizes[] = {0, 1, 5000, 2 * MIB + 1};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        for (size_t j = 0; j < COUNT_OF(sizes); j++) {
            probe *sending = start(loop, pro_send_file(pairs[i].far, file, 4097, sizes[j]));
            expect_bytes(pairs[i].near, data + 4097, sizes[j]);
            CHECK_BYTES(finish(sending), sizes[j]);
        }
    }
    pro_handle *copy = file_with(loop, "copy", "", 0);
    CHECK_BYTES(pro_block_on(loop, pro_send_file(copy, file, 1, MIB)), MIB);
    expect_bytes(open_handle(loop, pro_open(test_path("copy"), 0, 0)), data + 1, MIB);
    expect_bytes(file, data, 10);
}

TEST(send_file, a_file_that_ends_early_cuts_the_write_off) {
    test_pair pair = tcp_pair(loop);
    pro_handle *file = file_with(loop, "file", "abcdef", 6);
    probe *sending = start(loop, pro_send_file(pair.far, file, 2, MIB));
    probe *behind = start(loop, pro_write(pair.far, "x", 1));
    CHECK_ERROR(finish(sending), PRO_EOF);
    CHECK_EQ(sending->result.bytes, 4);
    CHECK_ERROR(finish(behind), PRO_EABORTED);
    expect_text(pair.near, "cdef");
}

TEST(send_file, when_stopped_it_counts_truly_and_leaves_nothing_for_the_next) {
    const char *data = test_pattern(STALL_SIZE);
    const char *names[] = {"cancelled", "file closed", "socket closed"};
    for (size_t way = 0; way < COUNT_OF(names); way++) {
        test_pair pair = narrow_pair(loop);
        pro_handle *file = file_with(loop, names[way], data, STALL_SIZE);
        probe *sending = start(loop, pro_send_file(pair.far, file, 0, STALL_SIZE));
        CHECK_OK(pro_block_on(loop, pro_ready(pair.near, PRO_READABLE)));
        if (way == 0)
            pro_cancel(&sending->op);
        else
            pro_handle_close(way == 1 ? file : pair.far);
        CHECK_ERROR(finish(sending), PRO_ECANCELED);
        pro_handle_close(pair.far);
        expect_bytes(pair.near, data, sending->result.bytes);
        CHECK_GIVES(loop, pro_recv(pair.near), PRO_EOF);

        pair = tcp_pair(loop);
        file = open_handle(loop, pro_open(test_path(names[way]), 0, 0));
        restart(sending, pro_send_file(pair.far, file, 7, MIB));
        expect_bytes(pair.near, data + 7, MIB);
        CHECK_OK(finish(sending));
    }
}
