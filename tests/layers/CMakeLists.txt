# The tests in stream.c run on a toy layer here, and on TLS below.
proactor_add_suite(layer layer.c relay.c stream.c)

if(NOT TARGET proactor_tls)
  return()
endif()
find_package(OpenSSL 3 REQUIRED)
proactor_add_suite(tls certificates.c stream.c tls.c)
proactor_add_suite(tls-config ONCE certificates.c tls_config.c)
foreach(suite test-tls test-tls-config)
  target_link_libraries(${suite} PRIVATE proactor::tls OpenSSL::Crypto)
endforeach()
