proactor_add_suite(backend busy.c busy_posix.c kernel_linux.c ring_posix.c)
