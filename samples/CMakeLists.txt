# echo_handlers.c becomes bin/echo-handlers. A sample that needs more has a folder of its own.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  string(REPLACE "_" "-" name ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE proactor::proactor_static)
endforeach()

proactor_add_subdirectories()
