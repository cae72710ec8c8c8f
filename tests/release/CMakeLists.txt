# The programs that these build could not load a sanitized library.
if(PROACTOR_SANITIZE)
  return()
endif()

if(PROACTOR_INSTALL AND NOT WIN32)
  proactor_add_script(install)
endif()

if(PROACTOR_BUILD_PROGRAMS AND CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT CMAKE_CROSSCOMPILING)
  add_executable(plugin-host plugin_host.c)
  target_include_directories(plugin-host PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(plugin-host PRIVATE ${CMAKE_DL_LIBS})
  add_dependencies(plugin-host proactor)
  proactor_add_script(loading EACH_BACKEND)
endif()

if(NOT PROACTOR_SYSTEM STREQUAL linux OR CMAKE_CROSSCOMPILING)
  return()
endif()
if(PROACTOR_INSTALL AND PROACTOR_BUILD_PROGRAMS)
  proactor_add_script(tools)
endif()

# These judge what is released: the optimised build by gcc, with every part of the library.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE MATCHES "^Rel" AND TARGET proactor_tls)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    proactor_add_script(abi)
  endif()
  if(PROACTOR_INSTALL AND TARGET proactor-info AND PROACTOR_HAVE_LIBURING)
    proactor_add_script(package)
  endif()
endif()
