if(NOT TARGET proactor_tls)
  return()
endif()

proactor_add_suite(tls long_lived.c tls.c ../core/layer_stream.c)
target_link_libraries(test-tls PRIVATE proactor_test_certificates)
if(TARGET tls-cat AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(openssl)
endif()

proactor_add_subdirectories()
