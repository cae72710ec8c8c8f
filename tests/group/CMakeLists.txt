proactor_add_suite(group given_listener.c group.c spread.c)
proactor_simulate_suite(group)
