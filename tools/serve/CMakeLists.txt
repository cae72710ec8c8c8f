proactor_tool(proactor-serve NEEDS proactor::http_static
  FROM "the HTTP library, and so llhttp (libllhttp-dev, or node-llhttp on Debian 12)")
if(NOT TARGET proactor-serve)
  return()
endif()

if(TARGET proactor::tls_static)
  target_sources(proactor-serve PRIVATE https/tls.c)
else()
  target_sources(proactor-serve PRIVATE https/absent.c)
endif()

if(WIN32)
  target_sources(proactor-serve PRIVATE windows/err.c)
  target_include_directories(proactor-serve PRIVATE windows)
  target_compile_definitions(proactor-serve PRIVATE _POSIX_THREAD_SAFE_FUNCTIONS=200112L) # gmtime_r
  target_link_libraries(proactor-serve PRIVATE Threads::Threads)
endif()
