add_bench_test(datagrams --rounds 1 datagrams)
