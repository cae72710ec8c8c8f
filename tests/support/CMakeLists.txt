add_library(proactor_test_support OBJECT
  check.c
  fixture.c
  main.c
  memory.c
  $<IF:$<BOOL:${WIN32}>,windows.c,posix.c>
  probe.c
  sanitizers.c
  sockets.c)
target_include_directories(proactor_test_support PUBLIC ..)
target_link_libraries(proactor_test_support PUBLIC proactor Threads::Threads)

if(PROACTOR_TEST_RUNNER STREQUAL own)
  target_sources(proactor_test_support PRIVATE runner_$<IF:$<BOOL:${WIN32}>,windows,fork>.c)
  target_compile_definitions(proactor_test_support PUBLIC TEST_RUNNER_FORK)
else()
  target_sources(proactor_test_support PRIVATE runner_criterion.c)
  target_link_libraries(proactor_test_support PUBLIC PkgConfig::CRITERION)
endif()
if(PROACTOR_KQUEUE_PREFIX)
  target_compile_definitions(proactor_test_support PUBLIC TEST_WITH_LIBKQUEUE)
endif()
