proactor_add_suite(requests-time timer.c)
