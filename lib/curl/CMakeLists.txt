# libproactor-curl. It sees only the public headers.
find_package(CURL 7.87 QUIET)
if(NOT CURL_FOUND)
  message(STATUS "libcurl 7.87 was not found (Debian: libcurl4-openssl-dev), so proactor-curl is not built")
  return()
endif()

proactor_add_library(curl DESCRIPTION "libcurl transfers as libproactor requests" HEADERS curl.h
                     LINK CURL::libcurl FIND "CURL 7.87" PC_REQUIRES "libcurl >= 7.87"
                     DEBIAN libcurl4-openssl-dev)
# Its header includes libcurl's, and every program that uses it calls libcurl too.
target_link_libraries(proactor_curl INTERFACE CURL::libcurl)
target_link_libraries(proactor_curl_static INTERFACE CURL::libcurl)
