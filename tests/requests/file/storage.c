#include "storage.h"

pro_handle *make_folder(pro_loop *loop, const char *name) {
    DOES(pro_make_directory(NULL, test_path(name), 0700));
    return open_handle(loop, pro_open(test_path(name), PRO_OPEN_DIRECTORY, 0));
}

pro_handle *open_in(pro_handle *folder, const char *name, unsigned flags) {
    return open_handle(pro_handle_loop(folder), pro_open_at(folder, name, flags, 0600, NULL));
}

pro_handle *make_file(pro_handle *folder, const char *name, const void *data, size_t size) {
    pro_loop *loop = pro_handle_loop(folder);
    pro_handle *file = open_in(folder, name, READ_WRITE | PRO_OPEN_EXCLUSIVE);
    CHECK_BYTES(RUN(pro_write_at(file, data, size, 0)), size);
    return file;
}

void put_text(pro_handle *folder, const char *name, const char *text) {
    pro_loop *loop = pro_handle_loop(folder);
    DOES(pro_close(make_file(folder, name, text, strlen(text))));
}

void expect_file(pro_handle *folder, const char *name, const void *data, size_t size) {
    pro_loop *loop = pro_handle_loop(folder);
    pro_handle *file = open_in(folder, name, PRO_OPEN_READ);
    char *found = test_alloc(size + 1);
    pro_result read = RUN(pro_read_at(file, found, size + 1, 0));
    CHECK_ERROR(read, size ? 0 : PRO_EOF);
    CHECK_EQ(read.bytes, size);
    CHECK_MEMORY(found, data, size);
    DOES(pro_close(file));
}

void expect_file_text(pro_handle *folder, const char *name, const char *text) {
    expect_file(folder, name, text, strlen(text));
}

pro_file_info info_at(pro_handle *folder, const char *name) {
    pro_loop *loop = pro_handle_loop(folder);
    pro_file_info info = {0};
    DOES(pro_stat_at(folder, name, PRO_OPEN_NO_FOLLOW, &info));
    return info;
}

pro_file_info info_of(pro_handle *file) {
    pro_loop *loop = pro_handle_loop(file);
    pro_file_info info = {0};
    DOES(pro_stat_handle(file, &info));
    return info;
}

bool exists(pro_handle *folder, const char *name) {
    pro_loop *loop = pro_handle_loop(folder);
    pro_file_info info;
    pro_result found = RUN(pro_stat_at(folder, name, PRO_OPEN_NO_FOLLOW, &info));
    CHECK(!found.error || found.error == PRO_ENOENT);
    return !found.error;
}

unsigned count_entries(pro_handle *folder) {
    probe *listing = start(pro_handle_loop(folder), pro_list(folder, ".", 0));
    CHECK_ERROR(finish(listing), PRO_EOF);
    return listing->results;
}

pro_result run_or_skip(pro_loop *loop, pro_request request) {
    pro_result result = RUN(request);
    if (result.error == PRO_ENOTSUP)
        SKIP("the file system cannot do this");
    return result;
}

typedef struct allocation {
    pro_loop *loop;
    char *memory;
    size_t size;
} allocation;

static void free_allocation(void *arg) {
    const allocation *self = arg;
    pro_aligned_free(self->loop, self->memory, self->size);
}

char *aligned_memory(pro_loop *loop, size_t size) {
    allocation *self = test_alloc(sizeof *self);
    *self = (allocation){loop, pro_aligned_allocate(loop, size), size};
    CHECK(self->memory);
    test_cleanup(free_allocation, self);
    return self->memory;
}

pro_handle *open_direct(pro_handle *folder, const char *name) {
    unsigned flags = READ_WRITE | PRO_OPEN_CREATE | PRO_OPEN_DIRECT;
    pro_result opened =
        run_or_skip(pro_handle_loop(folder), pro_open_at(folder, name, flags, 0600, NULL));
    CHECK_OK(opened);
    return keep(opened.handle);
}
