if(NOT TARGET rpc)
  return()
endif()

proactor_add_suite(rpc calls.c frame.c fuzz.c)
target_link_libraries(test-rpc PRIVATE rpc_calls)
if(UNIX)
  proactor_add_script(rpc_program)
endif()
