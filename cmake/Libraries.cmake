# The optional libraries, such as libproactor-tls. Each is a folder of lib/.

# proactor_add_library(NAME DESCRIPTION TEXT HEADERS FILE... [FOLDERS SUBFOLDER...]
#                      [USES NAME...] [LINK TARGET...] [FIND "PACKAGE VERSION"...]
#                      [LINK_INSTALLED NAME...] [PC_REQUIRES MODULE...] [DEBIAN PACKAGE...])
#
# Builds the current folder as proactor::NAME and proactor::NAME_static, both from the objects
# proactor_NAME_objects, and installs them with a .pc file and a component of the CMake package.
#
#   USES            other libraries of this kind that it calls
#   LINK            targets from outside the project
#   FIND            what find_package must find in a user's project, to define those targets again
#   LINK_INSTALLED  plain library names, which replace LINK once installed, where FIND has no module
#   PC_REQUIRES     what pkg-config needs for static linking
#   DEBIAN          the packages that have those
function(proactor_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 library "" DESCRIPTION
                        "HEADERS;FOLDERS;USES;LINK;FIND;LINK_INSTALLED;PC_REQUIRES;DEBIAN")
  set(target proactor_${name})
  add_library(${target}_objects OBJECT)
  proactor_add_folders(${target}_objects . ${library_FOLDERS})
  set_target_properties(${target}_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                     C_VISIBILITY_PRESET hidden)
  target_include_directories(${target}_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
  target_link_libraries(${target}_objects PRIVATE ${library_LINK})

  set(outside ${library_LINK})
  if(NOT library_FIND)
    list(TRANSFORM outside REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  endif()
  set(installed ${library_LINK_INSTALLED})
  list(TRANSFORM installed REPLACE ".+" "$<INSTALL_INTERFACE:\\0>")
  add_library(${target} SHARED $<TARGET_OBJECTS:${target}_objects>)
  add_library(${target}_static STATIC $<TARGET_OBJECTS:${target}_objects>)
  foreach(suffix "" _static)
    set(used ${library_USES})
    list(TRANSFORM used REPLACE ".+" "proactor_\\0${suffix}")
    target_link_libraries(${target}${suffix} PUBLIC proactor${suffix} ${used}
                          PRIVATE ${outside} ${installed})
    set_target_properties(${target}${suffix} PROPERTIES OUTPUT_NAME proactor-${name}
                                                        EXPORT_NAME ${name}${suffix})
    add_library(proactor::${name}${suffix} ALIAS ${target}${suffix})
  endforeach()
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
                                             SOVERSION ${PROJECT_VERSION_MAJOR})
  if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
    target_link_options(${target} PRIVATE -Wl,--version-script=${exports} -Wl,-z,nodelete)
    # A program's own run path does not help this library to find libproactor beside it.
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH "$ORIGIN")
  endif()

  set_property(GLOBAL APPEND PROPERTY PROACTOR_LIBRARIES ${name})
  set_target_properties(${target} PROPERTIES PROACTOR_DESCRIPTION "${library_DESCRIPTION}"
                                             PROACTOR_DEBIAN_DEPENDS "${library_DEBIAN}")
  if(PROACTOR_INSTALL)
    proactor_install_library(${name})
  endif()
endfunction()

# It reads the caller's library_* variables.
function(proactor_install_library name)
  # Each has install components of its own, so that the core does not bring in its dependencies.
  # TLS has shared the core's since 1.0.
  set(runtime ${name}_runtime)
  set(development ${name}_development)
  if(name STREQUAL tls)
    set(runtime runtime)
    set(development development)
  endif()
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME ${development})
  install(TARGETS proactor_${name} proactor_${name}_static EXPORT proactor-${name}-targets
          LIBRARY COMPONENT ${runtime} NAMELINK_COMPONENT ${development}
          RUNTIME COMPONENT ${runtime} ARCHIVE COMPONENT ${development})
  install(EXPORT proactor-${name}-targets NAMESPACE proactor:: DESTINATION ${package_dir})
  list(TRANSFORM library_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/include/proactor/)
  install(FILES ${library_HEADERS} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/proactor)

  set(pc_requires ${library_USES})
  list(TRANSFORM pc_requires PREPEND proactor-)
  list(PREPEND pc_requires proactor)
  list(TRANSFORM pc_requires APPEND " = ${PROJECT_VERSION}")
  list(JOIN pc_requires ", " pc_requires)
  list(JOIN library_PC_REQUIRES ", " pc_private_requires)
  list(TRANSFORM library_LINK_INSTALLED PREPEND -l)
  list(JOIN library_LINK_INSTALLED " " pc_private_libraries)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in proactor-${name}.pc @ONLY)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/component.cmake.in proactor-${name}.cmake @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/proactor-${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/proactor-${name}.cmake DESTINATION ${package_dir})
endfunction()
