proactor_add_suite(requests ONCE random.c)

proactor_add_subdirectories()
