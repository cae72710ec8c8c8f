# A project outside libproactor. It has two programs for the core, and two for each of LIBRARIES.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(FROM_FOLDER)
  add_subdirectory(${FROM_FOLDER} _deps/proactor-build) # where FetchContent would build it
elseif(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(proactor GIT_REPOSITORY ${FROM_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(proactor)
else()
  find_package(proactor 1.0 REQUIRED) # what was written for an earlier release still works
  find_package(proactor 1.1 REQUIRED COMPONENTS ${LIBRARIES})
endif()

foreach(library core ${LIBRARIES})
  string(REPLACE core proactor target proactor::${library})
  add_executable(with-${library}-shared ${library}.c)
  target_link_libraries(with-${library}-shared PRIVATE ${target})
  add_executable(with-${library}-static ${library}.c)
  target_link_libraries(with-${library}-static PRIVATE ${target}_static)
endforeach()
