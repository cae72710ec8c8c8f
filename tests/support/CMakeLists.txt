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

# An archive, so that a suite gets only the helpers that it calls.
add_library(proactor_test_helpers STATIC common.c threads.c)
if(UNIX)
  target_sources(proactor_test_helpers PRIVATE beneath_posix.c pressure_posix.c)
endif()
target_include_directories(proactor_test_helpers PRIVATE
  $<TARGET_PROPERTY:proactor_test_support,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(proactor_test_helpers PRIVATE
  $<TARGET_PROPERTY:proactor_test_support,INTERFACE_COMPILE_DEFINITIONS>)

if(TARGET proactor_tls)
  find_package(OpenSSL 3 REQUIRED)
  add_library(proactor_test_certificates STATIC certificates.c)
  target_include_directories(proactor_test_certificates PRIVATE
    $<TARGET_PROPERTY:proactor_test_support,INTERFACE_INCLUDE_DIRECTORIES>)
  target_compile_definitions(proactor_test_certificates PRIVATE
    $<TARGET_PROPERTY:proactor_test_support,INTERFACE_COMPILE_DEFINITIONS>)
  target_link_libraries(proactor_test_certificates PUBLIC proactor::tls OpenSSL::SSL)
endif()

# Programs that the scripts run.
if(PROACTOR_BUILD_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_executable(uring-gate uring_gate.c)
endif()
if(PROACTOR_SYSTEM STREQUAL linux)
  foreach(program IN ITEMS proactor-cp proactor-serve random-reads)
    if(TARGET ${program})
      add_executable(${program}-on-odd-volume $<TARGET_OBJECTS:${program}> odd_volume_linux.c)
      target_link_libraries(${program}-on-odd-volume PRIVATE $<TARGET_PROPERTY:${program},LINK_LIBRARIES>)
    endif()
  endforeach()
endif()

# For proactor_simulate_suite. The names that it wraps are those of glibc.
if(TARGET proactor_sim AND proactor_can_simulate_suites)
  add_library(proactor_test_simulated OBJECT simulated_linux.c)
  target_include_directories(proactor_test_simulated PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(proactor_test_simulated PRIVATE proactor_test_support PUBLIC proactor::sim)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS simulated_linux.c)
  file(STRINGS simulated_linux.c wrapped REGEX "^(WRAP|OUTSIDE)\\(")
  string(REGEX MATCHALL "(WRAP\\([^,]+, |OUTSIDE\\()[a-z0-9_]+" wrapped "${wrapped}")
  list(TRANSFORM wrapped REPLACE ".*[ (]" "-Wl,--wrap=")
  target_link_options(proactor_test_simulated INTERFACE ${wrapped})
endif()
