proactor_add_suite(requests-time calendar.c timer.c)
