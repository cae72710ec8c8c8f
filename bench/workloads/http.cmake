target_sources(proactor-bench PRIVATE http/crowd.c http/files.c http/nginx.c http/rig.c http/wrk.c)
if(TARGET proactor-serve)
  add_dependencies(proactor-bench proactor-serve)
endif()

add_bench_test(http.small --rounds 1 --connections 8 --only serve-uring,nginx-copy http)
add_bench_test(cpu-http --rounds 1 --round-ms 1 --connections 4 "cpu-http*")
