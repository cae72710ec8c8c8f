if(UNIX)
  proactor_add_suite(os stdio_posix.c)
endif()
if(PROACTOR_SYSTEM STREQUAL linux)
  # The library hides its cgroup reader, so the tests have their own copy.
  target_sources(test-os PRIVATE cpus_linux.c ${PROJECT_SOURCE_DIR}/lib/os/linux/cgroup.c)
  target_include_directories(test-os PRIVATE ${PROJECT_SOURCE_DIR}/lib)
endif()

proactor_add_subdirectories()
