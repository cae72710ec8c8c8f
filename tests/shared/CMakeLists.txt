proactor_add_suite(shared abi.c payload.c)
