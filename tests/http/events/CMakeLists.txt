proactor_add_suite(http-events abi.c stream.c fuzz.c)
target_link_libraries(test-http-events PRIVATE proactor::http)

set(http ${PROJECT_SOURCE_DIR}/lib/http)
proactor_add_fuzzer(SOURCES ${http}/events/format.c ${http}/bytes.c INCLUDES ${http}
                    LIBRARIES proactor_static)
