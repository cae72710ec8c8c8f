if(PROACTOR_BUILD_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(hand_over EACH_BACKEND)
endif()
