proactor_add_suite(threads interrupt.c thread_pool.c work.c)
