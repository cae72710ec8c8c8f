proactor_add_suite(group group.c spread.c)
