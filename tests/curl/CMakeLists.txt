if(NOT TARGET proactor_curl)
  return()
endif()

proactor_add_suite(curl abi.c resolver_linux.c site.c transfer.c)
target_link_libraries(test-curl PRIVATE proactor::curl)
