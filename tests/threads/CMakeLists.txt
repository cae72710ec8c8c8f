proactor_add_suite(threads devices_posix.c frozen_mount_linux.c interrupt.c ring_calls_posix.c
                   stuck_write_linux.c thread_pool.c work.c)
proactor_use_held_disk(threads)
proactor_simulate_suite(threads)
