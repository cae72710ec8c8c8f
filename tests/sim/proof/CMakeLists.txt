# What shows that the simulator can be relied on: it agrees with the kernel, and finds bugs.
proactor_add_suite(sim-proof ONCE bugs.c bugs_network.c bugs_storage.c model.c)
if(PROACTOR_SYSTEM STREQUAL linux AND NOT CMAKE_CROSSCOMPILING)
  target_sources(test-sim-proof PRIVATE differential.c differential_files.c differential_sockets.c)
endif()
target_link_libraries(test-sim-proof PRIVATE proactor_test_model proactor::sim)
