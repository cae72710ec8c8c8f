proactor_add_suite(tls-config ONCE config.c openssl_peer.c peer.c resumption_linux.c)
target_link_libraries(test-tls-config PRIVATE proactor_test_certificates)
