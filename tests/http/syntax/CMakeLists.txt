set(library ${PROJECT_SOURCE_DIR}/lib/http)
set(parsers date.c host.c http1/chunked.c router.c syntax.c target.c)
list(TRANSFORM parsers PREPEND ${library}/)
proactor_add_suite(http-syntax ONCE fuzz.c syntax.c ${parsers})
target_include_directories(test-http-syntax PRIVATE ${library})
target_link_libraries(test-http-syntax PRIVATE proactor_llhttp)
proactor_add_fuzzer(SOURCES ${parsers} INCLUDES ${library} ${PROJECT_SOURCE_DIR}/include
                    LIBRARIES proactor_llhttp)
