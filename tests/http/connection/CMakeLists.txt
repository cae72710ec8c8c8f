proactor_add_suite(http-connection ONCE connection.c fuzz.c)
target_link_libraries(test-http-connection PRIVATE proactor::http)

# The fuzzer compiles the library's sources itself, so that it sees their branches.
if(TARGET PkgConfig::NGHTTP2)
  set(library ${PROJECT_SOURCE_DIR}/lib/http)
  file(GLOB sources CONFIGURE_DEPENDS ${library}/*.c ${library}/http[12]/*.c)
  proactor_add_fuzzer(SOURCES ${sources} ${library}/optional/no_tls.c INCLUDES ${library}
                      LIBRARIES proactor_static proactor_llhttp PkgConfig::NGHTTP2)
endif()
