# A program whose library is missing is left out, so that everything else still builds.
function(proactor_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 tool "" "NEEDS;FROM" "SOURCES")
  if(NOT TARGET ${tool_NEEDS})
    message(STATUS "Not building ${name}: it needs ${tool_FROM}")
    return()
  endif()
  add_executable(${name} ${tool_SOURCES})
  target_link_libraries(${name} PRIVATE proactor::proactor_static ${tool_NEEDS})
  if(PROACTOR_INSTALL)
    install(TARGETS ${name})
  endif()
endfunction()

include(${PROJECT_SOURCE_DIR}/cmake/Llhttp.cmake)
proactor_tool(proactor-serve
  NEEDS proactor_llhttp FROM "llhttp (libllhttp-dev, or node-llhttp on Debian 12)"
  SOURCES serve/main.c serve/options.c serve/connection.c serve/request.c serve/site.c
          serve/target.c serve/mime.c serve/reply.c)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(JSON_C QUIET IMPORTED_TARGET json-c>=0.14)
endif()
proactor_tool(proactor-info
  NEEDS PkgConfig::JSON_C FROM "json-c (libjson-c-dev) and pkg-config"
  SOURCES info/main.c)
