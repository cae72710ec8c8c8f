set(library ${PROJECT_SOURCE_DIR}/lib/http)
set(parsers host.c http1/framing.c http1/parser.c http1/request_line.c syntax.c target.c)
list(TRANSFORM parsers PREPEND ${library}/)
proactor_add_suite(http-heads ONCE fuzz.c heads.c parsing.c ${parsers})
target_include_directories(test-http-heads PRIVATE ${library})
target_link_libraries(test-http-heads PRIVATE proactor_llhttp)
proactor_add_fuzzer(SOURCES parsing.c ${parsers} INCLUDES ${library} ${PROJECT_SOURCE_DIR}/include
                    LIBRARIES proactor_llhttp)
