proactor_add_suite(tls-config ONCE client_resumption.c config.c openssl_access.c openssl_peer.c
                   peer.c reload.c resumption_linux.c)
target_link_libraries(test-tls-config PRIVATE proactor_test_certificates)
