if(PROACTOR_BUILD_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_executable(uring-gate uring_gate.c)
  proactor_add_script(echo EACH_BACKEND)
  proactor_add_script(info EACH_BACKEND)
  proactor_add_script(startup)
endif()

# These make builds of their own, or programs that could not load a sanitized library.
if(PROACTOR_INSTALL AND NOT PROACTOR_SANITIZE AND NOT WIN32)
  proactor_add_script(install)
  proactor_add_script(scripts)
endif()
