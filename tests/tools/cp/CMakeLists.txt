if(NOT TARGET proactor-cp OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

set(tool ${PROJECT_SOURCE_DIR}/tools/cp)
proactor_add_suite(tools-cp ONCE entry_queue.c progress.c ${tool}/entry_queue.c ${tool}/progress.c ${tool}/system_posix.c)
target_include_directories(test-tools-cp PRIVATE ${tool}/..)

proactor_add_script(cp_names)
proactor_add_script(cp_limits)
proactor_add_script(cp_contents EACH_BACKEND)
if(PROACTOR_SYSTEM STREQUAL linux) # a plain POSIX build reads no ACLs
  proactor_add_script(cp_attributes EACH_BACKEND)
  proactor_add_script(cp_flags)
  proactor_add_script(cp_flags_limits)
endif()
