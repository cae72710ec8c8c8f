if(NOT UNIX)
  return()
endif()

proactor_add_suite(pressure
  accept_posix.c
  busy_posix.c
  charge_posix.c
  common_posix.c
  idle_posix.c
  relay_posix.c
  stall_posix.c
  turn_posix.c)
if(TARGET proactor_tls)
  find_package(OpenSSL 3 REQUIRED)
  target_sources(test-pressure PRIVATE ../layers/certificates.c)
  target_compile_definitions(test-pressure PRIVATE TEST_WITH_TLS)
  target_link_libraries(test-pressure PRIVATE proactor::tls OpenSSL::SSL)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(test-pressure PRIVATE resident_linux.c)
endif()
# With libkqueue, the harness does not count pipes.
if(PROACTOR_SYSTEM STREQUAL linux AND NOT PROACTOR_KQUEUE_PREFIX)
  target_sources(test-pressure PRIVATE splice_linux.c)
  proactor_add_suite(crowd ONCE common_posix.c crowd_linux.c)
  if(PROACTOR_SANITIZE OR CMAKE_CROSSCOMPILING)
    target_compile_definitions(test-crowd PRIVATE TEST_INFLATES_MEMORY)
  endif()
endif()
