if(TARGET proactor_wslay)
  proactor_add_suite(sim-websocket ONCE websocket.c)
  target_link_libraries(test-sim-websocket PRIVATE proactor::sim proactor::http)
endif()
