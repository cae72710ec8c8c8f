if(NOT UNIX)
  return()
endif()

set(library ${PROJECT_SOURCE_DIR}/lib)
set(parsers ${library}/requests/net/host_name.c ${library}/os/address.c
            ${library}/backend/address_text.c ${CMAKE_CURRENT_SOURCE_DIR}/interfaces.c)
proactor_add_suite(requests-net-address ONCE findings.c fuzz.c ${parsers})
target_include_directories(test-requests-net-address PRIVATE ${library})
target_compile_options(test-requests-net-address PRIVATE -fno-strict-aliasing)
proactor_add_fuzzer(SOURCES ${parsers} INCLUDES ${library} ${PROJECT_SOURCE_DIR}/include)
