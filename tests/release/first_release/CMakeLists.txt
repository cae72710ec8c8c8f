# Builds the samples in RELEASE with the headers there, and links them to the libraries in BUILD_DIR.
cmake_minimum_required(VERSION 3.21)
project(first_release C)
include(${RELEASE}/cmake/Compiler.cmake)
include(${RELEASE}/cmake/Folders.cmake)
find_package(PkgConfig QUIET)
include_directories(${RELEASE}/include)

# The samples ask for the static libraries, and get the shared ones.
add_library(proactor::proactor_static INTERFACE IMPORTED)
target_link_libraries(proactor::proactor_static INTERFACE ${BUILD_DIR}/lib/libproactor.so)
set(tls ${BUILD_DIR}/lib/tls/libproactor-tls.so)
if(EXISTS ${tls})
  add_library(proactor::tls_static INTERFACE IMPORTED)
  target_link_libraries(proactor::tls_static INTERFACE ${tls} proactor::proactor_static)
endif()

add_subdirectory(${RELEASE}/samples samples)
