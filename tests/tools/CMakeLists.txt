# The scripts in this folder each test several programs.
if(PROACTOR_BUILD_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(startup)
endif()
if(PROACTOR_SYSTEM STREQUAL linux)
  proactor_add_script(wrong_sizes EACH_BACKEND)
endif()
if(PROACTOR_INSTALL AND NOT PROACTOR_SANITIZE AND NOT WIN32) # it makes builds of its own
  proactor_add_script(scripts)
endif()

proactor_add_subdirectories()
