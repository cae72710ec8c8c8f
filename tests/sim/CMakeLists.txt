if(NOT TARGET proactor_sim)
  return()
endif()

proactor_add_suite(sim ONCE abi.c broadcast.c clients.c datagrams.c disk.c endings.c explore.c hosts.c
                   queues.c replace.c tcp.c)
target_link_libraries(test-sim PRIVATE proactor::sim)
if(TARGET proactor_tls)
  target_sources(test-sim PRIVATE tls.c)
  target_link_libraries(test-sim PRIVATE proactor_test_certificates)
endif()
# The program that this builds could not load a sanitized library.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT PROACTOR_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  proactor_add_script(tutorial)
endif()
proactor_add_subdirectories()
