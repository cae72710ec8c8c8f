include(${PROJECT_SOURCE_DIR}/cmake/Llhttp.cmake)
proactor_tool(proactor-serve
  NEEDS proactor_llhttp FROM "llhttp (libllhttp-dev, or node-llhttp on Debian 12)")

if(TARGET proactor-serve AND TARGET proactor::tls_static)
  target_sources(proactor-serve PRIVATE https/tls.c)
  target_link_libraries(proactor-serve PRIVATE proactor::tls_static)
elseif(TARGET proactor-serve)
  target_sources(proactor-serve PRIVATE https/absent.c)
endif()

if(TARGET proactor-serve AND WIN32)
  add_library(serve_libc STATIC windows/libc.c)
  target_include_directories(serve_libc PUBLIC windows)
  target_compile_options(serve_libc INTERFACE "$<$<COMPILE_LANGUAGE:C>:-includelibc.h>")
  target_link_libraries(serve_libc PUBLIC Threads::Threads)
  target_link_libraries(proactor-serve PRIVATE serve_libc)
endif()
