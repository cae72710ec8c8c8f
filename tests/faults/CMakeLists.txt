# The suite links the library's objects, and has the linker divert every function that one of its
# files names in a WRAP.
if(NOT PROACTOR_SYSTEM STREQUAL linux)
  return()
endif()

set(wrappers system_linux.c)
if(PROACTOR_HAVE_LIBURING)
  list(APPEND wrappers ring_linux.c)
endif()
proactor_add_suite(faults findings_posix.c hostile.c scenes_async.c scenes_io.c schedule.c seam.c sweep.c unruly_backend.c file_calls.c write_flags.c ${wrappers})
target_include_directories(test-faults PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_compile_options(test-faults PRIVATE -fno-strict-aliasing)
target_link_libraries(test-faults PRIVATE proactor_test_model proactor_static)
if(PROACTOR_HAVE_LIBURING)
  target_link_libraries(test-faults PRIVATE PkgConfig::PROACTOR_LIBURING)
endif()

foreach(file IN LISTS wrappers)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} lines REGEX "^WRAP\\(")
  list(TRANSFORM lines REPLACE "^WRAP\\([^,]+, ([a-z0-9_]+),.*" "LINKER:--wrap=\\1")
  target_link_options(test-faults PRIVATE ${lines})
endforeach()
