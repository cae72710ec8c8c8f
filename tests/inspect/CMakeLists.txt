proactor_add_suite(inspect counters.c dump.c share.c stall.c trace.c watching.c)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(inspect-subject subject.c)
  target_link_libraries(inspect-subject PRIVATE proactor::proactor_static)
  proactor_add_script(inspected)
endif()
