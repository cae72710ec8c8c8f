# These show that the benchmark runs and that every byte comes back. No figure is judged.
function(add_bench_test name)
  add_test(NAME bench-${name} COMMAND proactor-bench --rounds 2 --round-ms 10 ${ARGN})
  set_tests_properties(bench-${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
endfunction()

foreach(server handlers-uring handlers-epoll handlers-poll
               liburing-multishot liburing-oneshot epoll libuv)
  add_bench_test(echo-${server} --only ${server} --connections 8 --size 65536 echo)
endforeach()
add_bench_test(echo-epoll-client --only epoll --epoll-client echo)
add_bench_test(idle --only epoll idle)
