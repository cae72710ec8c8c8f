if(TARGET kv AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(kv_clients EACH_BACKEND)
  proactor_add_script(kv_protocol)
endif()
