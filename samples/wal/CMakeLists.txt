find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  message(STATUS "Not building wal: it needs zlib (zlib1g-dev)")
  return()
endif()

# The tests and the benchmark use the log without its command line.
add_library(wal_log STATIC format.c log.c parse.c recover.c replay.c store.c)
target_include_directories(wal_log PUBLIC ..)
target_link_libraries(wal_log PUBLIC proactor::proactor_static ZLIB::ZLIB)

add_executable(wal main.c append.c dump.c)
target_link_libraries(wal PRIVATE wal_log)
