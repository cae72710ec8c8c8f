proactor_add_suite(threads thread_pool.c work.c)
