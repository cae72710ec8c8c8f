# Tests of the harness, and of the workloads that have no NAME.cmake.
add_bench_test(echo --rounds 1 --connections 2 --size 65536 echo)
add_bench_test(echo.shapes --rounds 1 --connections 1 --only handlers-uring,iterative "echo-*")
add_bench_test(echo.epoll-client --only epoll --epoll-client echo)
add_bench_test(sparse --rounds 1 --only epoll sparse)
add_bench_test(stream --rounds 1 --all stream pipeline)
add_bench_test(churn --rounds 1 churn)
add_bench_test(udp --rounds 1 udp)
add_bench_test(mixed --rounds 1 --connections 8 --all "mixed-*")
add_bench_test(latency --rounds 1 --rate 2000 --only handlers-epoll "latency*")
add_bench_test(costs --rounds 1 op future switch)
add_bench_test(timer --rounds 1 --only deadline timer)
if(NOT PROACTOR_SANITIZE)
  add_bench_test(crowd --only 100k-fibers crowd)
endif()

# The epoll peer allocates one 24-byte record for a connection, which is a block of 32.
add_bench_test(idle --only epoll idle)
if(TARGET heap-probe AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  set_tests_properties(bench.idle PROPERTIES PASS_REGULAR_EXPRESSION "epoll +32 +[0-9]+ +32 ")
endif()

add_executable(faulty_echo faulty_echo.c)
set_target_properties(faulty_echo PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(faulty_echo PRIVATE bench_peer)
foreach(case faults omission reports arguments quick)
  add_test(NAME bench.${case} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/harness.sh ${case}
                                      $<TARGET_FILE:proactor-bench> $<TARGET_FILE:faulty_echo>)
  set_tests_properties(bench.${case} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()

add_executable(test-bench-statistics statistics_test.c ../harness/statistics.c)
target_link_libraries(test-bench-statistics PRIVATE m)
add_test(NAME bench.statistics COMMAND test-bench-statistics)
