# The code for macOS, run on Linux. The suite links those files of lib/os/darwin ahead of the
# library's own, and has the linker divert system calls to imitations of what macOS does.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  return()
endif()

set(replaced inherit.c needs_select.c poll.c)
list(TRANSFORM replaced PREPEND ${PROJECT_SOURCE_DIR}/lib/os/darwin/)
proactor_add_suite(os-darwin ONCE imitation_linux.c limits_linux.c select_linux.c ${replaced})
set_source_files_properties(${replaced} PROPERTIES COMPILE_OPTIONS
                            -include${CMAKE_CURRENT_SOURCE_DIR}/fstat.h)
target_include_directories(test-os-darwin PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(test-os-darwin PRIVATE proactor_static)
set_tests_properties(os-darwin PROPERTIES ENVIRONMENT PROACTOR_BACKEND=poll)
if(kqueue IN_LIST PROACTOR_BACKENDS)
  add_test(NAME os-darwin.kqueue COMMAND test-os-darwin)
  set_tests_properties(os-darwin.kqueue PROPERTIES ENVIRONMENT PROACTOR_BACKEND=kqueue)
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS imitation_linux.c)
file(STRINGS imitation_linux.c lines REGEX "^WRAP\\(")
list(TRANSFORM lines REPLACE "^WRAP\\([^,]+, ([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
target_link_options(test-os-darwin PRIVATE ${lines})
