proactor_add_suite(requests-net address.c dual_stack_linux.c inherited_posix.c resolve.c socket.c)

proactor_add_subdirectories()
