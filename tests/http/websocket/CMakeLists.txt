if(NOT TARGET proactor_wslay)
  proactor_add_suite(http-websocket ONCE abi.c absent.c peer.c)
  target_link_libraries(test-http-websocket PRIVATE proactor::http)
  return()
endif()

proactor_add_suite(http-websocket abi.c closing.c handshake.c limits.c messages.c peer.c)
target_link_libraries(test-http-websocket PRIVATE proactor::http)

set(http ${PROJECT_SOURCE_DIR}/lib/http)
set(parsers websocket/decoder.c websocket/framer/wslay.c websocket/negotiate.c websocket/sha1.c
            websocket/utf8.c syntax.c)
list(TRANSFORM parsers PREPEND ${http}/)
target_sources(test-http-websocket PRIVATE fuzz.c parsers.c ${parsers})
target_include_directories(test-http-websocket PRIVATE ${http})
target_link_libraries(test-http-websocket PRIVATE proactor_wslay)
proactor_add_fuzzer(SOURCES ${parsers} INCLUDES ${http} LIBRARIES proactor_static proactor_wslay)
