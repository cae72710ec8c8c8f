# Tests of the harness and of the first workloads.
foreach(server handlers-uring handlers-epoll handlers-poll futures-uring fibers-uring
               liburing-multishot liburing-oneshot epoll libuv)
  add_bench_test(echo.${server} --only ${server} --connections 8 --size 65536 echo)
endforeach()
add_bench_test(echo.epoll-client --only epoll --epoll-client echo)
add_bench_test(switch switch)
if(NOT PROACTOR_SANITIZE)
  add_bench_test(crowd --only 100k-fibers crowd)
endif()

# The epoll peer allocates one 24-byte record for a connection, which is a block of 32.
add_bench_test(idle --only epoll idle)
if(TARGET heap-probe AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set_tests_properties(bench.idle PROPERTIES PASS_REGULAR_EXPRESSION "epoll +32 +[0-9]+ +32 ")
endif()

# A copy of the benchmark finds a server that damages one byte where it expects the epoll peer.
set(staged ${CMAKE_CURRENT_BINARY_DIR}/staged)
add_executable(faulty_echo faulty_echo.c ../peers/peer.c)
set_target_properties(faulty_echo PROPERTIES OUTPUT_NAME echo_epoll
                                             RUNTIME_OUTPUT_DIRECTORY ${staged}/bench)
add_test(NAME bench.stage COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:proactor-bench> ${staged})
add_test(NAME bench.notices-damage
         COMMAND ${staged}/proactor-bench ${briefly} --only epoll --connections 1 echo)
set_tests_properties(bench.stage PROPERTIES FIXTURES_SETUP staged)
set_tests_properties(bench.notices-damage PROPERTIES FIXTURES_REQUIRED staged TIMEOUT 300
                     PASS_REGULAR_EXPRESSION "FAILED: after 0 replies: a reply differs")

add_executable(test-bench-statistics statistics_test.c ../harness/statistics.c)
target_link_libraries(test-bench-statistics PRIVATE m)
add_test(NAME bench.statistics COMMAND test-bench-statistics)
