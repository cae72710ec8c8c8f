# libproactor-tls. It sees only the public headers.
find_package(OpenSSL 3 QUIET)
if(NOT OpenSSL_FOUND)
  message(STATUS "OpenSSL 3 was not found (Debian: libssl-dev), so TLS is not built")
  return()
endif()

add_library(proactor_tls_objects OBJECT)
proactor_add_folders(proactor_tls_objects .)
set_target_properties(proactor_tls_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                      C_VISIBILITY_PRESET hidden)
target_include_directories(proactor_tls_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(proactor_tls_objects PRIVATE OpenSSL::SSL)

add_library(proactor_tls SHARED $<TARGET_OBJECTS:proactor_tls_objects>)
add_library(proactor_tls_static STATIC $<TARGET_OBJECTS:proactor_tls_objects>)
target_link_libraries(proactor_tls PUBLIC proactor PRIVATE OpenSSL::SSL)
target_link_libraries(proactor_tls_static PUBLIC proactor_static PRIVATE OpenSSL::SSL)
set_target_properties(proactor_tls PROPERTIES VERSION ${PROJECT_VERSION}
                                              SOVERSION ${PROJECT_VERSION_MAJOR})
foreach(name tls tls_static)
  set_target_properties(proactor_${name} PROPERTIES OUTPUT_NAME proactor-tls EXPORT_NAME ${name})
  add_library(proactor::${name} ALIAS proactor_${name})
endforeach()

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(proactor_tls PRIVATE -Wl,--version-script=${exports} -Wl,-z,nodelete)
  # A program's own run path does not help this library to find libproactor beside it.
  set_target_properties(proactor_tls PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH "$ORIGIN")
endif()
