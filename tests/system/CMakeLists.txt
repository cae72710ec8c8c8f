# Loop groups, signals and child processes.
proactor_add_suite(system group.c spread.c)
if(UNIX)
  target_sources(test-system PRIVATE process_posix.c signal_posix.c stdio_posix.c)
endif()
if(PROACTOR_SYSTEM STREQUAL linux)
  # The library hides its cgroup reader, so the tests have their own copy.
  target_sources(test-system PRIVATE cpus_linux.c process_linux.c
                 ${PROJECT_SOURCE_DIR}/lib/os/linux/cgroup.c)
  target_include_directories(test-system PRIVATE ${PROJECT_SOURCE_DIR}/lib)
endif()
