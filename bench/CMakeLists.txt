if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

add_executable(proactor-bench
  main.c
  harness/contest.c
  harness/machine.c
  harness/report.c
  harness/statistics.c
)
target_include_directories(proactor-bench PRIVATE .)
target_link_libraries(proactor-bench PRIVATE m)
