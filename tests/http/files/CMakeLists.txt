proactor_add_suite(http-files site.c memory.c opening.c serving.c)
target_link_libraries(test-http-files PRIVATE proactor::http)

if(TARGET proactor::sim)
  proactor_add_suite(http-files-simulated ONCE simulated.c)
  target_link_libraries(test-http-files-simulated PRIVATE proactor::http proactor::sim)
endif()

set(library ${PROJECT_SOURCE_DIR}/lib/http)
set(parts body.c coding.c condition.c media_types.c range.c text.c)
list(TRANSFORM parts PREPEND ${library}/files/)
list(APPEND parts ${library}/date.c)
proactor_add_suite(http-files-parts ONCE body.c cache.c fuzz.c parsers.c ${parts}
                   ${library}/files/cache.c)
target_include_directories(test-http-files-parts PRIVATE ${library})
proactor_add_fuzzer(SOURCES ${parts} INCLUDES ${library} ${PROJECT_SOURCE_DIR}/include)
