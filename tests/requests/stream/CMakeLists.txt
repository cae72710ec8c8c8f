proactor_add_suite(requests-stream gather.c payload.c ready.c relay.c relay_posix.c stream.c)
if(UNIX AND TARGET proactor_tls)
  target_compile_definitions(test-requests-stream PRIVATE TEST_WITH_TLS)
  target_link_libraries(test-requests-stream PRIVATE proactor_test_certificates)
endif()
# With libkqueue, the harness does not count pipes.
if(PROACTOR_SYSTEM STREQUAL linux AND NOT PROACTOR_KQUEUE_PREFIX)
  target_sources(test-requests-stream PRIVATE splice_linux.c)
endif()
