/* Open files: flags, pieces, direct I/O, space, syncs and locks. */
#include "storage.h"

TEST(flags, only_one_of_many_exclusive_opens_wins) {
    pro_handle *folder = make_folder(loop, "folder");
    probe *openings[8];
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        openings[i] = start(
            loop, pro_open_at(folder, "file", PRO_OPEN_WRITE | PRO_OPEN_EXCLUSIVE, 0600, NULL));
    int winners = 0;
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        pro_result opened = finish(openings[i]);
        CHECK(!opened.error || opened.error == PRO_EEXIST);
        winners += !opened.error;
        pro_result_release(&opened);
    }
    CHECK_EQ(winners, 1);
}

TEST(flags, appenders_interleave_and_refuse_to_write_at_an_offset) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *source = make_file(folder, "source", "x", 1);
    put_text(folder, "log", "0");
    pro_handle *one = open_in(folder, "log", PRO_OPEN_APPEND | PRO_OPEN_READ);
    pro_handle *other = open_in(folder, "log", PRO_OPEN_APPEND | PRO_OPEN_DATA_SYNC);
    send_text(one, "1");
    send_text(other, "2");
    send_text(one, "3");
    GIVES(pro_write_at(one, "x", 1, 0), PRO_EINVAL);
    GIVES(pro_writev_at(one, &(pro_iovec){(char[]){'x'}, 1}, 1, 0), PRO_EINVAL);
    GIVES(pro_copy_range(source, 0, one, 0, 1), PRO_EINVAL);
    CHECK_BYTES(RUN(pro_copy_range(one, 2, source, 0, 2)), 2);
    expect_file_text(folder, "log", "0123");
    expect_file_text(folder, "source", "23");
}

TEST(pieces, are_written_and_read_in_order_up_to_the_limit) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "", 0);
    char *data = test_pattern(BLOCK), *found = test_alloc(BLOCK);
    static pro_iovec out[PRO_IOVEC_MAX + 1], in[PRO_IOVEC_MAX + 1];
    size_t size = 0;
    for (size_t i = 0; i < PRO_IOVEC_MAX; size += i++ % 5) {
        out[i] = (pro_iovec){data + size, i % 5};
        in[i] = (pro_iovec){found + size, i % 5};
    }
    GIVES(pro_writev_at(file, out, PRO_IOVEC_MAX + 1, 0), PRO_EINVAL);
    probe *writing = start(loop, pro_writev_at(file, out, PRO_IOVEC_MAX, 0));
    memset(out, 0, sizeof out);
    CHECK_BYTES(finish(writing), size);
    expect_file(folder, "file", data, size);
    CHECK_BYTES(RUN(pro_readv_at(file, in, PRO_IOVEC_MAX, 101)), size - 101);
    CHECK_MEMORY(found, data + 101, size - 101);
    GIVES(pro_readv_at(file, in, PRO_IOVEC_MAX, size), PRO_EOF);
    CHECK_BYTES(RUN(pro_readv_at(file, in, 0, size)), 0);
}

TEST(direct, moves_whole_blocks_and_reads_a_ragged_end) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = open_direct(folder, "file");
    char *data = test_pattern(4 * BLOCK), *memory = aligned_memory(loop, 4 * BLOCK);
    memcpy(memory, data, 4 * BLOCK);
    CHECK_BYTES(RUN(pro_write_at(file, memory, BLOCK, 0)), BLOCK);
    pro_iovec pieces[] = {{memory + BLOCK, BLOCK}, {memory + 2 * BLOCK, 2 * BLOCK}};
    CHECK_BYTES(RUN(pro_writev_at(file, pieces, 2, BLOCK)), 3 * BLOCK);
    DOES(pro_truncate(file, 2 * BLOCK + 5));
    expect_file(folder, "file", data, 2 * BLOCK + 5);

    memset(memory, 0, 4 * BLOCK);
    CHECK_BYTES(RUN(pro_read_at(file, memory, 4 * BLOCK, 0)), 2 * BLOCK + 5);
    CHECK_MEMORY(memory, data, 2 * BLOCK + 5);
    CHECK_BYTES(RUN(pro_readv_at(file, pieces, 2, 0)), 2 * BLOCK + 5);
    CHECK_MEMORY(memory + BLOCK, data, 2 * BLOCK + 5);
    GIVES(pro_read_at(file, memory, BLOCK, 3 * BLOCK), PRO_EOF);
    CHECK_BYTES(RUN(pro_read(file, memory, 4 * BLOCK)), 2 * BLOCK + 5);
    GIVES(pro_read(file, memory, BLOCK), PRO_EOF);
}

TEST(direct, whatever_is_misaligned_is_named_and_moves_nothing) {
    pro_handle *folder = make_folder(loop, "folder");
    char *data = test_pattern(2 * BLOCK), *memory = aligned_memory(loop, 2 * BLOCK);
    pro_handle *cached = make_file(folder, "cached", data, 2 * BLOCK);
    make_file(folder, "file", data, 2 * BLOCK);
    pro_handle *file = open_direct(folder, "file");
    pro_alignment needed = pro_file_alignment(file);
    CHECK(pro_file_alignment(cached).memory == 1 && pro_file_alignment(cached).offset == 1);
    CHECK(needed.memory > 1 && needed.offset > 1);
    size_t half = needed.offset / 2;
    char *askew = memory + needed.memory / 2;
    pro_iovec halves[] = {{memory, half}, {memory + BLOCK, half}};
    pro_request misaligned[] = {pro_read_at(file, askew, BLOCK, 0),
                                pro_read_at(file, memory, half, 0),
                                pro_read_at(file, memory, BLOCK, half),
                                pro_write_at(file, askew, BLOCK, 0),
                                pro_write_at(file, memory, BLOCK + half, 0),
                                pro_write_at(file, memory, BLOCK, half),
                                pro_readv_at(file, halves, 2, 0),
                                pro_writev_at(file, halves, 2, 0),
                                pro_writev_at(file, &(pro_iovec){memory, BLOCK}, 1, half),
                                pro_read(file, askew, BLOCK),
                                pro_write(file, memory, half),
                                pro_copy_range(cached, 0, file, half, BLOCK),
                                pro_copy_range(file, 0, cached, 0, half)};
    for (size_t i = 0; i < COUNT_OF(misaligned); i++) {
        pro_result result = RUN(misaligned[i]);
        if (result.error != PRO_EALIGN || result.bytes)
            FAIL("request %d gave %s", (int)i, pro_error_name(result.error));
    }
    expect_file(folder, "file", data, 2 * BLOCK);
    CHECK_BYTES(RUN(pro_read_at(file, memory + needed.memory, needed.offset, needed.offset)),
                needed.offset);
    CHECK_MEMORY(memory + needed.memory, data + needed.offset, needed.offset);
}

TEST(aligned, memory_that_is_freed_and_taken_again_gets_its_own_bytes) {
    char *data = test_pattern(16 * BLOCK);
    pro_handle *file = make_file(make_folder(loop, "folder"), "file", data, 16 * BLOCK);
    char *regions[8] = {0};
    CHECK(!pro_aligned_allocate(loop, 0) && !pro_aligned_allocate(loop, SIZE_MAX));
    for (int turn = 0; turn < 40; turn++) {
        char **region = &regions[test_random(COUNT_OF(regions))];
        pro_aligned_free(loop, *region, BLOCK);
        CHECK(!pro_aligned_is_registered(loop, *region, 1));
        *region = pro_aligned_allocate(loop, BLOCK);
        CHECK(*region && (uintptr_t)*region % BLOCK == 0 && (*region)[BLOCK - 1] == 0);
        CHECK(!pro_aligned_is_registered(loop, *region, BLOCK + 1));
        for (size_t i = 0; i < COUNT_OF(regions); i++) {
            size_t offset = test_random(15 * BLOCK);
            if (!regions[i])
                continue;
            CHECK_BYTES(RUN(pro_read_at(file, regions[i] + 1, BLOCK - 1, offset)), BLOCK - 1);
            CHECK_MEMORY(regions[i] + 1, data + offset, BLOCK - 1);
        }
    }
    CHECK_OK(pro_loop_destroy(loop));
    for (size_t i = 0; i < COUNT_OF(regions); i++)
        pro_aligned_free(loop, regions[i], BLOCK);
}

TEST(space, truncating_cuts_and_extends_with_zeros) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "abcdef", 6);
    DOES(pro_truncate(file, 2));
    DOES(pro_truncate(file, 4));
    GIVES(pro_truncate(file, UINT64_MAX), PRO_EINVAL);
    GIVES(pro_truncate(folder, 0), PRO_EISDIR);
    GIVES(pro_truncate(pipe_pair(loop).far, 0), PRO_ESPIPE);
    GIVES(pro_truncate(NULL, 0), PRO_EINVAL);
    CHECK(RUN(pro_truncate(open_in(folder, "file", PRO_OPEN_READ), 0)).error);
    for (pro_advice advice = PRO_ADVISE_NORMAL; advice <= PRO_ADVISE_DONT_NEED; advice++)
        DOES(pro_advise(file, 0, 0, advice));
    expect_file(folder, "file", "ab\0\0", 4);
}

TEST(space, allocating_reserves_room_and_keeps_the_data) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "abc", 3);
    DOES(pro_allocate_range(file, MIB, 0, 0));
    GIVES(pro_allocate_range(file, INT64_MAX, 1, 0), PRO_EINVAL);
    GIVES(pro_allocate_range(file, 0, 1, 2), PRO_EINVAL);
    CHECK_OK(run_or_skip(loop, pro_allocate_range(file, 1, 4, 0)));
    expect_file(folder, "file", "abc\0\0", 5);
    CHECK_OK(run_or_skip(loop, pro_allocate_range(file, 0, MIB, PRO_ALLOCATE_KEEP_SIZE)));
    CHECK_EQ(info_of(file).size, 5);
    CHECK_GE(info_of(file).allocated_size, MIB);
}

TEST(space, a_punched_hole_reads_as_zeros_and_is_found) {
    pro_handle *folder = make_folder(loop, "folder");
    size_t part = MIB / 4;
    char *data = test_pattern(3 * part);
    pro_handle *file = make_file(folder, "file", data, 3 * part);
    CHECK_OK(run_or_skip(loop, pro_punch_hole(file, part - 10, part + 20)));
    memset(data + part - 10, 0, part + 20);
    expect_file(folder, "file", data, 3 * part);
    CHECK_LE(info_of(file).allocated_size, 3 * part - 1);

    char byte;
    CHECK_BYTES(RUN(pro_read(file, &byte, 1)), 1);
    pro_result first = RUN(pro_find_data(file, 7));
    CHECK_OK(first);
    CHECK_EQ(first.number, 7);
    if (first.bytes == 3 * part - 7)
        SKIP("the file system does not tell where holes are");
    CHECK_EQ(first.bytes, part - 7);
    pro_result second = RUN(pro_find_data(file, part));
    CHECK_BYTES(second, part);
    CHECK_EQ(second.number, 2 * part);
    DOES(pro_truncate(file, 8 * part));
    GIVES(pro_find_data(file, 3 * part), PRO_EOF);
    CHECK_BYTES(RUN(pro_read(file, &byte, 1)), 1);
    CHECK_EQ(byte, data[1]);
}

TEST(sync, each_of_many_completes_whichever_are_cancelled) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *file = make_file(folder, "file", "abc", 3);
    probe *syncs[12];
    for (size_t i = 0; i < COUNT_OF(syncs); i++)
        syncs[i] = start(loop, i % 2 ? pro_sync(file) : pro_sync_data(file));
    for (size_t i = 0; i < COUNT_OF(syncs); i += 3)
        pro_cancel(&syncs[i]->op);
    for (size_t i = 0; i < COUNT_OF(syncs); i++) {
        int error = finish(syncs[i]).error;
        CHECK(!error || (i % 3 == 0 && error == PRO_ECANCELED));
    }
    DOES(pro_sync(folder));
    DOES(pro_sync_directory(folder, "."));
    GIVES(pro_sync_directory(folder, "file"), PRO_ENOTDIR);

    for (size_t i = 0; i < COUNT_OF(syncs); i++)
        restart(syncs[i], pro_sync(file));
    DOES(pro_close(file));
    for (size_t i = 0; i < COUNT_OF(syncs); i++)
        CHECK_EQ(syncs[i]->finals, 2);
}

TEST(sync, what_has_no_disk_is_refused_each_time) {
    pro_handle *streams[] = {pipe_pair(loop).far, tcp_pair(loop).far};
    for (size_t i = 0; i < 2 * COUNT_OF(streams); i++)
        GIVES(pro_sync(streams[i / 2]), PRO_EINVAL);
}

TEST(lock, keeps_out_other_openings_by_its_kind) {
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *one = make_file(folder, "file", "", 0);
    pro_handle *other = open_in(folder, "file", READ_WRITE);
    DOES(pro_unlock_file(one));
    DOES(pro_lock_file(one, 0));
    DOES(pro_close(open_in(folder, "file", PRO_OPEN_READ))); /* this would end a lock of fcntl */
    GIVES(pro_lock_file(other, 0), PRO_ELOCKED);
    GIVES(pro_lock_file(other, PRO_LOCK_SHARED), PRO_ELOCKED);
    DOES(pro_lock_file(one, PRO_LOCK_SHARED));
    DOES(pro_lock_file(other, PRO_LOCK_SHARED));
    GIVES(pro_lock_file(one, 0), PRO_ELOCKED);
    DOES(pro_close(other));
    DOES(pro_lock_file(one, 0));
    GIVES(pro_lock_file(one, 4), PRO_EINVAL);
}

BARE_TEST(lock, a_waiter_holds_no_thread_and_can_be_stopped) {
    pro_loop *loop = test_loop(&(pro_loop_options){.file_threads = 1});
    pro_handle *folder = make_folder(loop, "folder");
    pro_handle *holder = make_file(folder, "file", "", 0);
    DOES(pro_lock_file(holder, 0));
    pro_handle *handles[3];
    probe *waiters[3];
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        handles[i] = open_in(folder, "file", READ_WRITE);
        waiters[i] = start(loop, pro_lock_file(handles[i], PRO_LOCK_WAIT));
    }
    GIVES(pro_timeout(pro_lock_file(handles[0], PRO_LOCK_WAIT), 10 * PRO_MILLISECOND),
          PRO_ETIMEDOUT);
    pro_cancel(&waiters[0]->op);
    CHECK_ERROR(finish(waiters[0]), PRO_ECANCELED);
    pro_handle_close(handles[1]);
    CHECK_ERROR(finish(waiters[1]), PRO_ECANCELED);
    CHECK_EQ(waiters[2]->finals, 0);
    DOES(pro_unlock_file(holder));
    CHECK_OK(finish(waiters[2]));
    GIVES(pro_lock_file(holder, 0), PRO_ELOCKED);
}
