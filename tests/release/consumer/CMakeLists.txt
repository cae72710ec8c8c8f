# A project outside libproactor, for install.sh.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(FROM_FOLDER)
  add_subdirectory(${FROM_FOLDER} proactor)
elseif(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(proactor GIT_REPOSITORY ${FROM_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(proactor)
else()
  find_package(proactor 1.0 REQUIRED)
endif()

add_executable(with-shared main.c)
target_link_libraries(with-shared PRIVATE proactor::proactor)
add_executable(with-static main.c)
target_link_libraries(with-static PRIVATE proactor::proactor_static)
