# libproactor-tls. It sees only the public headers.
find_package(OpenSSL 3 QUIET)
if(NOT OpenSSL_FOUND)
  message(STATUS "OpenSSL 3 was not found (Debian: libssl-dev), so TLS is not built")
  return()
endif()

proactor_add_library(tls DESCRIPTION "TLS handles for libproactor, over OpenSSL" HEADERS tls.h
                     LINK OpenSSL::SSL FIND "OpenSSL 3"
                     PC_REQUIRES "libssl >= 3.0" "libcrypto >= 3.0" DEBIAN libssl-dev)
