/* I/O queues and the check for stuck devices, on simulated threads and time. */
#include "support/simulation.h"

enum {
    FILE_SIZE = 1 << 20
};

static pro_handle *filled_file(const char *path) {
    unsigned flags = PRO_OPEN_READ | PRO_OPEN_WRITE | PRO_OPEN_CREATE;
    pro_handle *file = await_handle(pro_open(path, flags, 0666));
    CHECK_OK(pro_await(pro_write_zeros(file, 0, FILE_SIZE)));
    return file;
}

/* The copy reads and writes each byte, and each piece but the last is waited for. */
HOST(copier) {
    pro_handle *file = filled_file("source");
    pro_queue queue;
    CHECK_OK(pro_queue_create(loop, &(pro_queue_options){.bytes_per_second = 1 << 15}, &queue));
    pro_time began = pro_now();
    char byte;
    pro_request both[] = {pro_in_queue(pro_copy_file(NULL, "source", NULL, "copy", 0), queue),
                          pro_timeout(pro_read_at(file, &byte, 1, 0), 10 * MS)};
    CHECK_OK(pro_await(pro_all(both, NULL, COUNT_OF(both))));
    CHECK_GE(pro_now() - began, 59 * PRO_SECOND);
    CHECK_LE(pro_now() - began, 65 * PRO_SECOND);
    CHECK_EQ(pro_queue_get_stats(loop, queue).bytes, 2 * FILE_SIZE);
}

static void copy_slowly(pro_sim *sim, void *arg) {
    (void)arg;
    ADD_HOST(sim, copier);
}

BARE_TEST(queues, a_rate_holds_in_simulated_time) {
    check_seeds(copy_slowly, NULL, 5);
}

HOST(lister) {
    filled_file("file");
    pro_file_info infos[100];
    pro_request stats[COUNT_OF(infos)];
    for (size_t i = 0; i < COUNT_OF(infos); i++)
        stats[i] = pro_stat("file", &infos[i]);
    INJECT(pro_sim_current(), PRO_SIM_SLOW_DISK, .duration = 10 * PRO_SECOND, .rate = 1);
    CHECK_OK(pro_await(pro_all(stats, NULL, COUNT_OF(stats))));
    for (size_t i = 0; i < COUNT_OF(infos); i++)
        CHECK_EQ(infos[i].size, FILE_SIZE);
    CHECK(pro_loop_get_stats(loop).worker_threads > 32); /* it has probed */
}

static void stall_the_disk(pro_sim *sim, void *arg) {
    (void)arg;
    ADD_HOST(sim, lister);
}

BARE_TEST(queues, a_disk_slow_enough_to_count_as_stuck_loses_no_call) {
    check_seeds(stall_the_disk, NULL, 5);
}
