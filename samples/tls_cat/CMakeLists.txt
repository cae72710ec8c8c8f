if(TARGET proactor::tls_static)
  add_executable(tls-cat tls_cat.c)
  target_link_libraries(tls-cat PRIVATE proactor::tls_static)
endif()
