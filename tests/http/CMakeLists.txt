if(NOT TARGET proactor::http)
  return()
endif()

proactor_add_suite(http abi.c)
target_link_libraries(test-http PRIVATE proactor::http)

proactor_add_subdirectories()
