proactor_add_suite(io abi.c backlog_posix.c broadcast.c buffered.c connection_pool.c
  run_server.c run_server_posix.c whole_file_posix.c)
proactor_simulate_suite(io)
