if(TARGET proactor_curl)
  proactor_add_suite(sim-curl ONCE curl.c)
  target_link_libraries(test-sim-curl PRIVATE proactor::sim proactor::curl)
endif()
