# Criterion runs the tests, but for builds that it cannot serve. Those use a small runner of our own.
set(PROACTOR_TEST_RUNNER criterion CACHE STRING "What runs the tests: criterion or own")
if(PROACTOR_SANITIZE MATCHES thread OR CMAKE_CROSSCOMPILING OR WIN32)
  set(PROACTOR_TEST_RUNNER own)
endif()
if(PROACTOR_TEST_RUNNER STREQUAL criterion)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(CRITERION QUIET IMPORTED_TARGET criterion>=2.4)
  endif()
  if(NOT CRITERION_FOUND)
    message(STATUS "Criterion 2.4 was not found (Debian: libcriterion-dev), so no tests are built")
    return()
  endif()
endif()

# Tests spend their time in the library, and are half of the time that an optimised build takes.
option(PROACTOR_OPTIMIZE_TESTS "Compile the tests' own code as the build type says" ON)
if(NOT PROACTOR_OPTIMIZE_TESTS)
  add_compile_options(-O0)
endif()

# A variant is a backend, or io_uring with its features all off (plain) or all on (optin).
set(proactor_test_variants ${PROACTOR_BACKENDS})
if(uring IN_LIST PROACTOR_BACKENDS)
  list(APPEND proactor_test_variants uring-plain uring-optin)
endif()

# proactor_add_suite(NAME [ONCE] SOURCE...) builds test-NAME, and registers it as NAME.VARIANT for
# every variant. With ONCE it is registered as NAME alone, and runs on the default backend.
# NAME is the folder's path with - for /. A source named *_posix.c or *_linux.c is left out on
# other systems.
function(proactor_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite ONCE "" "")
  if(WIN32)
    list(FILTER suite_UNPARSED_ARGUMENTS EXCLUDE REGEX "_posix\\.c$")
  endif()
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(FILTER suite_UNPARSED_ARGUMENTS EXCLUDE REGEX "_linux\\.c$")
  endif()
  add_executable(test-${name} ${suite_UNPARSED_ARGUMENTS})
  target_link_libraries(test-${name} PRIVATE proactor_test_helpers proactor_test_support)
  set(properties LABELS suite SKIP_RETURN_CODE 77 TIMEOUT 900 FAIL_REGULAR_EXPRESSION "Tested: 0 ")
  if(suite_ONCE)
    add_test(NAME ${name} COMMAND test-${name})
    set_tests_properties(${name} PROPERTIES ${properties})
    return()
  endif()
  foreach(variant IN LISTS proactor_test_variants)
    string(REGEX MATCH "^([a-z]+)-?(.*)$" matched ${variant})
    add_test(NAME ${name}.${variant} COMMAND test-${name})
    set_tests_properties(${name}.${variant} PROPERTIES ${properties} ENVIRONMENT
      "PROACTOR_BACKEND=${CMAKE_MATCH_1};PROACTOR_TEST_FEATURES=${CMAKE_MATCH_2}")
  endforeach()
endfunction()

# Gives a suite the mock of support/held_disk.h, which needs the library's private headers.
function(proactor_use_held_disk name)
  if(NOT WIN32)
    target_sources(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests/support/held_disk_posix.c)
    target_include_directories(test-${name} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  endif()
endfunction()

# proactor_simulate_suite(NAME [OBJECT...]) links the suite again, to run on a simulated host as
# NAME.sim. It needs to be told of objects that the suite takes from other targets.
if(PROACTOR_SYSTEM STREQUAL linux AND NOT CMAKE_CROSSCOMPILING AND NOT PROACTOR_KQUEUE_PREFIX)
  include(CheckSymbolExists)
  check_symbol_exists(__GLIBC__ stdio.h proactor_can_simulate_suites)
endif()
function(proactor_simulate_suite name)
  if(NOT TARGET proactor_sim OR NOT proactor_can_simulate_suites)
    return()
  endif()
  get_target_property(libraries test-${name} LINK_LIBRARIES)
  add_executable(test-${name}-sim $<TARGET_OBJECTS:test-${name}> ${ARGN})
  target_link_libraries(test-${name}-sim PRIVATE proactor_test_simulated ${libraries})
  add_test(NAME ${name}.sim COMMAND test-${name}-sim)
  set_tests_properties(${name}.sim PROPERTIES LABELS suite TIMEOUT 900
                                              FAIL_REGULAR_EXPRESSION "Tested: 0 ")
endfunction()

# End-to-end tests. Every function test_NAME in SCRIPT.sh becomes the test SCRIPT.NAME, or with
# EACH_BACKEND, SCRIPT.NAME.BACKEND.
function(proactor_add_script script)
  cmake_parse_arguments(PARSE_ARGV 1 script EACH_BACKEND "" "")
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} cases REGEX "^test_[a-z0-9_]+\\(\\) {$")
  list(TRANSFORM cases REPLACE "^test_([a-z0-9_]+).*" "\\1")
  set(reactor poll)
  if(epoll IN_LIST PROACTOR_BACKENDS)
    set(reactor epoll)
  endif()
  set(suffixes .default)
  if(script_EACH_BACKEND)
    list(TRANSFORM PROACTOR_BACKENDS PREPEND . OUTPUT_VARIABLE suffixes)
  endif()
  foreach(case IN LISTS cases)
    foreach(suffix IN LISTS suffixes)
      string(REPLACE ".default" "" name ${script}.${case}${suffix})
      string(SUBSTRING ${suffix} 1 -1 backend)
      add_test(NAME ${name} COMMAND bash ${file} ${case} ${backend})
      set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
        "BUILD_DIR=${PROJECT_BINARY_DIR};HAVE_LIBURING=$<BOOL:${PROACTOR_HAVE_LIBURING}>;CC=${CMAKE_C_COMPILER};REACTOR=${reactor}")
    endforeach()
  endforeach()
endfunction()

# proactor_add_fuzzer(SOURCES PARSER... INCLUDES FOLDER... [LIBRARIES TARGET...]) makes fuzz-FOLDER
# of this folder's fuzz.c. Only Clang has libFuzzer, and only the target `fuzzers` builds them.
add_custom_target(fuzzers)
function(proactor_add_fuzzer)
  if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 0 fuzzer "" "" "SOURCES;INCLUDES;LIBRARIES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME name)
  add_executable(fuzz-${name} EXCLUDE_FROM_ALL fuzz.c ${fuzzer_SOURCES})
  target_include_directories(fuzz-${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests ${fuzzer_INCLUDES})
  target_compile_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz-${name} PRIVATE ${fuzzer_LIBRARIES} -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz-${name})
endfunction()

proactor_add_subdirectories()
