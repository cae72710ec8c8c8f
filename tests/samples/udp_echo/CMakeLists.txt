if(PROACTOR_BUILD_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(udp_echo EACH_BACKEND)
endif()
