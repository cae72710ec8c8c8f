add_bench_test(wake wake)
