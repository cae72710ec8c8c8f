if(NOT TARGET proactor-serve)
  return()
endif()

set(program ${PROJECT_SOURCE_DIR}/tools/serve)
set(parsers condition.c date.c host.c range.c request.c request_line.c target.c text.c)
list(TRANSFORM parsers PREPEND ${program}/)
proactor_add_suite(tools-serve ONCE cache.c fuzz.c heads.c parsers.c ${parsers}
                   ${program}/cache.c ${program}/resource.c)
target_include_directories(test-tools-serve PRIVATE ${program})
target_link_libraries(test-tools-serve PRIVATE proactor_llhttp $<TARGET_NAME_IF_EXISTS:serve_libc>)
proactor_add_fuzzer(SOURCES ${parsers} INCLUDES ${program} LIBRARIES proactor_llhttp)

if(PROACTOR_SYSTEM STREQUAL linux)
  add_executable(serve-on-slow-disk $<TARGET_OBJECTS:proactor-serve> slow_disk_linux.c)
  target_include_directories(serve-on-slow-disk PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_link_libraries(serve-on-slow-disk PRIVATE $<TARGET_PROPERTY:proactor-serve,LINK_LIBRARIES>
                        -Wl,--wrap=pro__posix_transfer)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(serve EACH_BACKEND)
  proactor_add_script(serve_daemon)
  proactor_add_script(serve_http)
  proactor_add_script(serve_nginx)
  proactor_add_script(serve_refusals)
  proactor_add_script(serve_restart EACH_BACKEND)
  proactor_add_script(serve_running)
endif()
