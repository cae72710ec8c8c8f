if(NOT TARGET wal)
  return()
endif()

proactor_add_suite(samples-wal ONCE format.c fuzz.c log_posix.c)
target_link_libraries(test-samples-wal PRIVATE wal_log)
if(TARGET proactor_sim)
  proactor_add_suite(samples-wal-sim ONCE simulated.c)
  target_link_libraries(test-samples-wal-sim PRIVATE wal_log proactor::sim)
  target_compile_definitions(test-samples-wal-sim
                             PRIVATE VERSION_1_LOG="${CMAKE_CURRENT_SOURCE_DIR}/version1.wal")
endif()
set(samples ${PROJECT_SOURCE_DIR}/samples)
proactor_add_fuzzer(SOURCES ${samples}/wal/format.c ${samples}/wal/parse.c INCLUDES ${samples}
                    LIBRARIES z)

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  get_target_property(sources wal SOURCES)
  list(TRANSFORM sources PREPEND ${samples}/wal/)
  add_executable(wal-observed ${sources} observed_posix.c)
  target_link_libraries(wal-observed PRIVATE wal_log -Wl,--wrap=pro_write_with)
  proactor_add_script(wal_text)
  proactor_add_script(wal_durability EACH_BACKEND)
endif()
