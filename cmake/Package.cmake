# `cpack` in the build folder makes a Debian package of each install component.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "libproactor maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

# proactor_package_pair(PREFIX STEM DESCRIPTION LIBRARY...) describes the packages STEM1 and STEM-dev
# of the components PREFIXruntime and PREFIXdevelopment, which hold the given CMake targets.
function(proactor_package_pair prefix stem description)
  set(runtime ${stem}${PROJECT_VERSION_MAJOR})
  set(exactly "(= ${PROJECT_VERSION})")
  set(needed "${runtime} ${exactly}")
  set(shlibs "")
  foreach(library IN LISTS ARGN)
    string(REPLACE _ - file lib${library})
    string(APPEND shlibs "${file} ${PROJECT_VERSION_MAJOR} ${runtime} (>= ${PROJECT_VERSION})\n")
    get_property(packages TARGET ${library} PROPERTY PROACTOR_DEBIAN_DEPENDS)
    list(APPEND needed ${packages})
  endforeach()
  # Tells other packages what to depend on. CPack's own would trip over the benchmark's preload.
  file(WRITE ${PROJECT_BINARY_DIR}/debian/${runtime}/shlibs "${shlibs}")

  string(TOUPPER CPACK_DEBIAN_${prefix}runtime run)
  string(TOUPPER CPACK_DEBIAN_${prefix}development dev)
  if(prefix)
    set(${run}_PACKAGE_DEPENDS "libproactor${PROJECT_VERSION_MAJOR} ${exactly}" PARENT_SCOPE)
    list(APPEND needed "libproactor-dev ${exactly}")
  endif()
  set(${run}_PACKAGE_NAME ${runtime} PARENT_SCOPE)
  set(${run}_PACKAGE_SECTION libs PARENT_SCOPE)
  set(${run}_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/${runtime}/shlibs PARENT_SCOPE)
  set(${run}_DESCRIPTION "${description}: what programs need to run." PARENT_SCOPE)
  list(JOIN needed ", " needed)
  set(${dev}_PACKAGE_NAME ${stem}-dev PARENT_SCOPE)
  set(${dev}_PACKAGE_SECTION libdevel PARENT_SCOPE)
  set(${dev}_PACKAGE_DEPENDS ${needed} PARENT_SCOPE)
  set(${dev}_DESCRIPTION "${description}: what programs need to be built." PARENT_SCOPE)
endfunction()

# The .pc file and the static library name these.
set_property(TARGET proactor PROPERTY PROACTOR_DEBIAN_DEPENDS libc6-dev)
if(PROACTOR_HAVE_LIBURING)
  set_property(TARGET proactor APPEND PROPERTY PROACTOR_DEBIAN_DEPENDS liburing-dev)
endif()
if(TARGET proactor_tls)
  proactor_package_pair("" libproactor "The core library and TLS" proactor proactor_tls)
else()
  proactor_package_pair("" libproactor "The core library" proactor)
endif()

get_property(libraries GLOBAL PROPERTY PROACTOR_LIBRARIES)
list(REMOVE_ITEM libraries tls)
foreach(name IN LISTS libraries)
  get_target_property(description proactor_${name} PROACTOR_DESCRIPTION)
  proactor_package_pair(${name}_ libproactor-${name} "${description}" proactor_${name})
endforeach()
# Where dpkg-shlibdeps finds the libraries that those take from the core's package.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${PROJECT_BINARY_DIR}/lib
                                                ${PROJECT_BINARY_DIR}/lib/tls)

set(CPACK_DEBIAN_TOOLS_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "A file server, a copier and a report on the backend.")

set(CPACK_DEBIAN_BENCH_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_BENCH_PACKAGE_SUGGESTS "fio, nginx-light, libnginx-mod-stream, openssl, wrk")
set(CPACK_DEBIAN_BENCH_DESCRIPTION "The benchmark, and the servers that it measures.")

include(CPack)
