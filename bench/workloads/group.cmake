if(TARGET echo-group)
  add_dependencies(proactor-bench echo-group)
endif()

add_bench_test(group --connections 8 --only two-loops-hand-off,two-loops-epoll,two-processes group)
