proactor_add_suite(requests-net address.c datagram.c datagram_linux.c dual_stack_linux.c
                   handles_posix.c inherited_posix.c multicast_linux.c resolve.c socket.c)
target_include_directories(test-requests-net PRIVATE ${PROJECT_SOURCE_DIR}/lib) # for TRAIT_SHARED

proactor_add_subdirectories()
proactor_simulate_suite(requests-net)
