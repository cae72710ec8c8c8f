if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

add_executable(proactor-bench main.c echo/client.c echo/driver_epoll.c echo/servers.c)
proactor_add_folders(proactor-bench workloads)
target_sources(proactor-bench PRIVATE harness/contest.c harness/machine.c harness/report.c
                                      harness/server.c harness/statistics.c)

file(GLOB workload_list CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/workloads
     workloads/*.c)
list(TRANSFORM workload_list REPLACE "(.*)\\.c" "X(\\1)")
list(JOIN workload_list " " workload_list)
configure_file(workloads/workloads.h.in workloads/workloads.h @ONLY)

target_include_directories(proactor-bench PRIVATE . ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(proactor-bench PRIVATE proactor::proactor_static m)
foreach(sample echo-handlers echo-futures echo-fibers)
  if(TARGET ${sample})
    add_dependencies(proactor-bench ${sample})
  endif()
endforeach()

# Static like libproactor, so that neither switch goes through the PLT. It knows no sanitizer.
find_library(BOOST_CONTEXT_LIBRARY NAMES libboost_context.a boost_context)
if(BOOST_CONTEXT_LIBRARY AND NOT PROACTOR_SANITIZE)
  target_compile_definitions(proactor-bench PRIVATE HAVE_FCONTEXT)
  target_link_libraries(proactor-bench PRIVATE ${BOOST_CONTEXT_LIBRARY})
endif()

# What only proactor-bench runs goes to bin/bench.
set(helper_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/bench)

function(add_peer name)
  add_executable(${name} peers/${name}.c peers/peer.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${helper_directory})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(proactor-bench ${name})
endfunction()

if(PKG_CONFIG_FOUND)
  pkg_check_modules(BENCH_LIBURING QUIET IMPORTED_TARGET liburing>=2.3)
  pkg_check_modules(BENCH_LIBUV QUIET IMPORTED_TARGET libuv)
endif()

add_peer(echo_epoll)
if(BENCH_LIBUV_FOUND)
  add_peer(echo_libuv PkgConfig::BENCH_LIBUV)
endif()
if(BENCH_LIBURING_FOUND)
  add_library(bench_ring STATIC peers/ring.c)
  target_link_libraries(bench_ring PUBLIC PkgConfig::BENCH_LIBURING)
  target_compile_definitions(bench_ring PUBLIC LIBURING_VERSION="${BENCH_LIBURING_VERSION}")
  add_peer(echo_liburing_multishot bench_ring)
  add_peer(echo_liburing_oneshot bench_ring)
  target_sources(proactor-bench PRIVATE echo/driver_uring.c)
  target_link_libraries(proactor-bench PRIVATE bench_ring)
else()
  target_sources(proactor-bench PRIVATE echo/driver_no_uring.c)
endif()

# A sanitizer replaces malloc itself.
include(CheckFunctionExists)
check_function_exists(__libc_malloc HAVE_LIBC_MALLOC)
if(HAVE_LIBC_MALLOC AND NOT PROACTOR_SANITIZE)
  add_library(heap-probe MODULE harness/heap_probe.c)
  set_target_properties(heap-probe PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${helper_directory})
  target_link_libraries(heap-probe PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(proactor-bench heap-probe)
endif()

# A test shows that a workload runs and that its data is right. No timing is judged.
enable_testing()
set(briefly --rounds 2 --round-ms 10)
function(add_bench_test name)
  if(PROACTOR_BUILD_TESTS)
    add_test(NAME bench.${name} COMMAND proactor-bench ${briefly} ${ARGN})
    set_tests_properties(bench.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  endif()
endfunction()

# NAME.cmake holds the libraries, peers and tests of the workload NAME.
file(GLOB additions CONFIGURE_DEPENDS workloads/*.cmake)
foreach(addition IN LISTS additions)
  include(${addition})
endforeach()

if(PROACTOR_BUILD_TESTS)
  add_subdirectory(tests)
endif()
