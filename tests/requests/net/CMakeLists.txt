proactor_add_suite(requests-net address.c dual_stack_linux.c resolve.c socket.c)

proactor_add_subdirectories()
