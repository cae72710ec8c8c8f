proactor_add_suite(buffers buffer.c charge_posix.c last_buffer_posix.c resident_linux.c stall_posix.c)

proactor_add_subdirectories()
proactor_simulate_suite(buffers)
