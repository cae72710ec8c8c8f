if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

add_executable(proactor-bench main.c options.c peers/job.c)
proactor_add_folders(proactor-bench workloads)
target_sources(proactor-bench PRIVATE
               echo/client.c echo/driver_epoll.c echo/load.c echo/load_churn.c echo/load_datagrams.c
               echo/load_requests.c echo/load_stream.c echo/match.c echo/remote.c echo/servers.c
               harness/contest.c harness/machine.c harness/server.c harness/statistics.c
               harness/verdict.c
               lockstep/echo_batches.c lockstep/lockstep.c
               report/answer.c report/chart.c report/html.c report/markdown.c report/sheet.c
               report/text.c)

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

add_library(bench_peer STATIC peers/peer.c peers/job.c models/model.c)
target_include_directories(bench_peer PUBLIC .)
target_link_libraries(bench_peer PUBLIC Threads::Threads)

function(add_server name sources)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${helper_directory})
  target_link_libraries(${name} PRIVATE bench_peer ${ARGN})
  add_dependencies(proactor-bench ${name})
endfunction()

function(add_peer name)
  add_server(${name} peers/${name}.c ${ARGN})
endfunction()

if(PKG_CONFIG_FOUND)
  pkg_check_modules(BENCH_JSON_C QUIET IMPORTED_TARGET json-c>=0.14)
  pkg_check_modules(BENCH_LIBEVENT QUIET IMPORTED_TARGET libevent_core>=2.1)
  pkg_check_modules(BENCH_LIBURING QUIET IMPORTED_TARGET liburing>=2.3)
  pkg_check_modules(BENCH_LIBUV QUIET IMPORTED_TARGET libuv>=1.37)
endif()

if(BENCH_JSON_C_FOUND)
  target_sources(proactor-bench PRIVATE report/json.c)
  target_compile_definitions(proactor-bench PRIVATE HAVE_JSON_C)
  target_link_libraries(proactor-bench PRIVATE PkgConfig::BENCH_JSON_C)
endif()

foreach(model iterative thread_per_client reactor reactor_pool multi_reactor)
  add_server(model_${model} models/${model}.c)
endforeach()
foreach(model proactor proactor_per_core)
  add_server(model_${model} "models/${model}.c;models/completion.c" proactor::proactor_static)
endforeach()
foreach(server pipeline_proactor udp_proactor)
  add_server(${server} ours/${server}.c proactor::proactor_static)
endforeach()

add_peer(echo_epoll)
add_server(echo_epoll_surcharged "peers/echo_epoll.c;peers/surcharge.c" -Wl,--wrap=epoll_wait)
add_peer(udp_recvmmsg)
if(BENCH_LIBUV_FOUND)
  foreach(peer echo_libuv job_libuv udp_libuv)
    add_peer(${peer} PkgConfig::BENCH_LIBUV)
  endforeach()
  target_compile_definitions(proactor-bench PRIVATE HAVE_LIBUV)
  target_link_libraries(proactor-bench PRIVATE PkgConfig::BENCH_LIBUV)
endif()
if(BENCH_LIBEVENT_FOUND)
  foreach(peer echo_libevent echo_libevent_buffered udp_libevent)
    add_peer(${peer} PkgConfig::BENCH_LIBEVENT)
  endforeach()
endif()
if(BENCH_LIBURING_FOUND)
  add_library(bench_ring STATIC peers/ring.c)
  target_link_libraries(bench_ring PUBLIC PkgConfig::BENCH_LIBURING)
  target_compile_definitions(bench_ring PUBLIC LIBURING_VERSION="${BENCH_LIBURING_VERSION}")
  add_peer(echo_liburing_multishot bench_ring)
  add_peer(echo_liburing_oneshot bench_ring)
  add_peer(echo_liburing_poll bench_ring)
  target_sources(proactor-bench PRIVATE echo/driver_uring.c)
  target_link_libraries(proactor-bench PRIVATE bench_ring)
else()
  target_sources(proactor-bench PRIVATE echo/driver_no_uring.c)
endif()

# Asio is the project's only C++. It builds faster without debugging information.
find_path(ASIO_INCLUDE_DIR asio/io_context.hpp)
if(ASIO_INCLUDE_DIR)
  include(CheckLanguage)
  check_language(CXX)
endif()
if(ASIO_INCLUDE_DIR AND CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_library(bench_asio INTERFACE)
  target_include_directories(bench_asio SYSTEM INTERFACE ${ASIO_INCLUDE_DIR})
  target_compile_features(bench_asio INTERFACE cxx_std_17)
  target_compile_options(bench_asio INTERFACE -g0)
  add_server(echo_asio_epoll peers/asio/echo.cpp bench_asio)
  if(BENCH_LIBURING_FOUND)
    add_server(echo_asio_uring peers/asio/echo.cpp bench_asio PkgConfig::BENCH_LIBURING)
    target_compile_definitions(echo_asio_uring PRIVATE ASIO_HAS_IO_URING ASIO_DISABLE_EPOLL)
  endif()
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

if(PROACTOR_INSTALL)
  include(Install.cmake)
endif()
if(PROACTOR_BUILD_TESTS)
  add_subdirectory(tests)
endif()
