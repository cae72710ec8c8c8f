# For cached_reads too.
target_sources(proactor-bench PRIVATE reads/readers.c)

function(add_reader name)
  add_executable(${name} reads/${name}.c reads/load.c)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${helper_directory})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(proactor-bench ${name})
endfunction()

add_reader(reads_proactor proactor::proactor_static)
if(BENCH_LIBUV_FOUND)
  add_reader(reads_libuv PkgConfig::BENCH_LIBUV)
endif()

add_bench_test(direct-reads --rounds 1 --only proactor-uring,proactor-epoll,libuv-4 direct-reads)
add_bench_test(cached-reads --rounds 1 --only proactor-uring,proactor-epoll,fio-32 cached-reads)
