# post.cmake links libuv.
add_bench_test(work work)
