proactor_add_suite(io backlog_posix.c buffered.c run_server.c run_server_posix.c whole_file_posix.c)
