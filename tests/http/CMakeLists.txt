if(NOT TARGET proactor::http)
  return()
endif()

# The site, the client and the clock that the suites share.
add_library(proactor_test_http STATIC rig/client.c rig/client_http1.c rig/clock.c rig/site.c)
target_include_directories(proactor_test_http PUBLIC . PRIVATE
  $<TARGET_PROPERTY:proactor_test_support,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(proactor_test_http PRIVATE
  $<TARGET_PROPERTY:proactor_test_support,INTERFACE_COMPILE_DEFINITIONS>)
set_source_files_properties(rig/clock.c PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/lib)
target_link_libraries(proactor_test_http PUBLIC proactor::http proactor_test_helpers
                      PRIVATE proactor_llhttp)

proactor_add_suite(http bodies.c group.c http1.c replies.c stop.c upgrade.c work.c)
# These do not depend on the backend.
proactor_add_suite(http-once ONCE abi.c crowd_posix.c limits.c memory.c request.c routes.c timeouts.c)
target_link_libraries(test-http PRIVATE proactor_test_http)
target_link_libraries(test-http-once PRIVATE proactor_test_http)

if(TARGET PkgConfig::NGHTTP2)
  target_sources(proactor_test_http PRIVATE rig/client_http2.c)
  target_link_libraries(proactor_test_http PUBLIC PkgConfig::NGHTTP2)
  target_sources(test-http-once PRIVATE http2.c)
else()
  target_sources(proactor_test_http PRIVATE rig/client_no_http2.c)
endif()
if(TARGET proactor::tls)
  target_sources(test-http PRIVATE tls.c)
  target_link_libraries(test-http PRIVATE proactor_test_certificates)
endif()
if(TARGET proactor::sim)
  target_sources(test-http-once PRIVATE simulated.c)
  target_link_libraries(test-http-once PRIVATE proactor::sim)
endif()

proactor_add_subdirectories()
