if(TARGET proxy)
  add_dependencies(proactor-bench proxy)
endif()
add_server(relay_copying ours/relay_copying.c proactor::proactor_static)

add_bench_test(cpu-relay --rounds 1 --round-ms 1 --connections 2 cpu-relay)
add_bench_test(proxy --connections 8 proxy)
