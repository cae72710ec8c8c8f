proactor_add_suite(requests-time calendar.c timer.c)
proactor_simulate_suite(requests-time)
