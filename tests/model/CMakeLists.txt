if(NOT UNIX)
  return()
endif()

add_library(proactor_test_model STATIC
  checkpoint.c
  driver_posix.c
  fibers.c
  flows.c
  links_posix.c
  requests.c
  results.c
  run.c
  scarcity_posix.c
  steps.c
  styles.c)
target_include_directories(proactor_test_model PRIVATE
  $<TARGET_PROPERTY:proactor_test_support,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(proactor_test_model PRIVATE
  $<TARGET_PROPERTY:proactor_test_support,INTERFACE_COMPILE_DEFINITIONS>)

proactor_add_suite(model contract.c)
target_link_libraries(test-model PRIVATE proactor_test_model)
