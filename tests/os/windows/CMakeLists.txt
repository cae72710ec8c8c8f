# What only Windows has, or does differently.
if(WIN32)
  proactor_add_suite(os-windows windows.c)
  target_link_libraries(test-os-windows PRIVATE ws2_32)
  if(CMAKE_CROSSCOMPILING_EMULATOR AND PROACTOR_BUILD_PROGRAMS)
    proactor_add_script(under_wine)
  endif()
endif()
