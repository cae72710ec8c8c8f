if(PKG_CONFIG_FOUND)
  pkg_check_modules(CRITERION QUIET IMPORTED_TARGET criterion>=2.4)
endif()
if(NOT CRITERION_FOUND)
  message(STATUS "Criterion 2.4 was not found (Debian: libcriterion-dev), so no tests are built")
  return()
endif()

# A variant is a backend, or io_uring with its features all off (plain) or all on (optin).
set(proactor_test_variants uring uring-plain uring-optin epoll poll)

# proactor_add_suite(NAME [ONCE] SOURCE...) builds test-NAME, and registers it as NAME.VARIANT for
# every variant. With ONCE it is registered as NAME alone, and runs on the default backend.
function(proactor_add_suite name)
  cmake_parse_arguments(PARSE_ARGV 1 suite ONCE "" "")
  add_executable(test-${name} ${suite_UNPARSED_ARGUMENTS})
  target_link_libraries(test-${name} PRIVATE proactor_test_support)
  set(properties SKIP_RETURN_CODE 77 TIMEOUT 900 FAIL_REGULAR_EXPRESSION "Tested: 0 ")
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

# End-to-end tests. Every function test_NAME in SCRIPT.sh becomes the test SCRIPT.NAME, or with
# EACH_BACKEND, SCRIPT.NAME.BACKEND.
function(proactor_add_script script)
  cmake_parse_arguments(PARSE_ARGV 1 script EACH_BACKEND "" "")
  set(file ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} cases REGEX "^test_[a-z0-9_]+\\(\\) {$")
  list(TRANSFORM cases REPLACE "^test_([a-z0-9_]+).*" "\\1")
  set(suffixes .default)
  if(script_EACH_BACKEND)
    set(suffixes .uring .epoll .poll)
  endif()
  foreach(case IN LISTS cases)
    foreach(suffix IN LISTS suffixes)
      string(REPLACE ".default" "" name ${script}.${case}${suffix})
      string(SUBSTRING ${suffix} 1 -1 backend)
      add_test(NAME ${name} COMMAND bash ${file} ${case} ${backend})
      set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
        "BUILD_DIR=${PROJECT_BINARY_DIR};HAVE_LIBURING=$<BOOL:${PROACTOR_HAVE_LIBURING}>;CC=${CMAKE_C_COMPILER}")
    endforeach()
  endforeach()
endfunction()

proactor_add_subdirectories()
