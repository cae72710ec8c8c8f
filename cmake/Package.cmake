# `cpack` in the build folder makes a Debian package of each install component.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "libproactor maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(runtime libproactor${PROJECT_VERSION_MAJOR})
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME ${runtime})
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The shared libraries.")

# Tells other packages what to depend on. CPack's own would trip over the benchmark's preload.
set(entry "${PROJECT_VERSION_MAJOR} ${runtime} (>= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/shlibs)
get_property(libraries GLOBAL PROPERTY PROACTOR_LIBRARIES)
list(TRANSFORM libraries REPLACE ".+" "libproactor-\\0 ${entry}\n")
file(WRITE ${PROJECT_BINARY_DIR}/debian/shlibs "libproactor ${entry}\n" ${libraries})

# The .pc files and the static libraries name these.
set(needed "${runtime} (= ${PROJECT_VERSION})" libc6-dev)
if(PROACTOR_HAVE_LIBURING)
  list(APPEND needed liburing-dev)
endif()
get_property(needed_by_libraries GLOBAL PROPERTY PROACTOR_DEBIAN_DEPENDS)
list(APPEND needed ${needed_by_libraries})
list(REMOVE_DUPLICATES needed)
list(JOIN needed ", " CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libproactor-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
    "The headers, the static libraries, and the files for pkg-config and CMake.")

set(CPACK_DEBIAN_TOOLS_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_TOOLS_DESCRIPTION "A file server, a copier and a report on the backend.")

set(CPACK_DEBIAN_BENCH_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_BENCH_PACKAGE_SUGGESTS "fio, nginx-light, libnginx-mod-stream, openssl, wrk")
set(CPACK_DEBIAN_BENCH_DESCRIPTION "The benchmark, and the servers that it measures.")

include(CPack)
