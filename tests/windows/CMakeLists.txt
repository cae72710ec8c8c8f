# What only Windows has, or does differently. tools/targets/windows.sh runs the programs.
if(WIN32)
  proactor_add_suite(windows windows.c)
  target_link_libraries(test-windows PRIVATE ws2_32)
endif()
