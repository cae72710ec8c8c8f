proactor_add_suite(run-server run_server.c run_server_posix.c)
