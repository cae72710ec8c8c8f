proactor_add_suite(queues choosing.c limits.c sharing_posix.c)
proactor_use_held_disk(queues)
proactor_simulate_suite(queues)
