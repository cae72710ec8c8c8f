if(TARGET proxy)
  add_dependencies(proactor-bench proxy)
endif()

add_bench_test(proxy --connections 8 proxy)
