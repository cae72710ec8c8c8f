add_library(proactor_test_support OBJECT
  check.c
  fixture.c
  memory.c
  posix.c
  probe.c
  runner_criterion.c
  sanitizers.c
  sockets.c)
target_include_directories(proactor_test_support PUBLIC ..)
target_link_libraries(proactor_test_support PUBLIC proactor PkgConfig::CRITERION Threads::Threads)
