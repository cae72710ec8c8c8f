#include "differential.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

void note(program *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    self->size += (size_t)vsnprintf(self->record + self->size, sizeof self->record - self->size,
                                    format, arguments);
    va_end(arguments);
    CHECK(self->size < sizeof self->record);
}

void note_bytes(program *self, const void *data, size_t size) {
    uint32_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 31 + ((const unsigned char *)data)[i];
    note(self, "  data %08x\n", hash);
}

pro_result perform(program *self, pro_request request) {
    pro_result result = pro_block_on(self->loop, request);
    note(self, ": %s %d\n", pro_error_name(result.error), (int)result.bytes);
    self->successes += !result.error;
    return result;
}

static int run_in(program *self, const char *folder) {
    CHECK_OK(pro_loop_create(&self->loop, NULL, NULL));
    CHECK_OK(pro_block_on(self->loop, pro_make_directory(NULL, folder, 0700)));
    self->folder = pro_block_on(self->loop, pro_open(folder, PRO_OPEN_DIRECTORY, 0)).handle;
    self->run(self);
    pro_handle_release(self->folder);
    return pro_loop_destroy(self->loop);
}

static int run_on_host(void *self) {
    return run_in(self, "folder");
}

static void compare(uint64_t seed, const program *real, const program *simulated) {
    size_t same = 0;
    while (real->record[same] && real->record[same] == simulated->record[same])
        same++;
    if (same == real->size && same == simulated->size)
        return;
    size_t from = same > 600 ? same - 600 : 0;
    FAIL("program %d differs after\n%.*s\n-- the kernel: %.40s\n-- the simulator: %.40s", (int)seed,
         (int)(same - from), real->record + from, real->record + same, simulated->record + same);
}

static void check_programs(pro_loop *loop, void (*run)(program *)) {
    const char *wanted = getenv("PROACTOR_MODEL_RUNS");
    program *pair = test_alloc(2 * sizeof *pair);
    const char *pattern = test_pattern(PATTERN_BYTES);
    bool has_xattrs =
        !pro_block_on(loop, pro_set_xattr_at(NULL, test_path("."), 0, "user.a", "", 0)).error;
    umask(022);
    for (uint64_t seed = 1; seed <= (wanted ? strtoull(wanted, NULL, 10) : 30); seed++) {
        char name[24];
        (void)snprintf(name, sizeof name, "%d", (int)seed);
        pair[0] = pair[1] = (program){run, seed, .pattern = pattern, .has_xattrs = has_xattrs};
        CHECK_OK(run_in(&pair[0], test_path(name)));
        pro_sim *sim;
        CHECK_OK(pro_sim_create(&sim, &(pro_sim_options){.seed = seed}));
        pro_sim_add_host(sim, &(pro_sim_host_options){.name = "host", run_on_host, &pair[1]});
        CHECK_OK(pro_sim_run(sim));
        pro_sim_destroy(sim);
        compare(seed, &pair[0], &pair[1]);
        CHECK_GE(pair[0].successes, 20);
    }
}

TEST(differential, files_behave_as_on_the_kernel) {
    check_programs(loop, run_file_program);
}

TEST(differential, sockets_and_pipes_behave_as_on_the_kernel) {
    check_programs(loop, run_socket_program);
}
