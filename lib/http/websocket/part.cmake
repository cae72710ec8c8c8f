list(APPEND http_folders websocket)
list(APPEND http_headers http_websocket.h)

option(PROACTOR_WITH_WEBSOCKET "Speak WebSocket, if wslay and OpenSSL 3 are found" ON)
find_path(PROACTOR_WSLAY_INCLUDE_DIR wslay/wslay.h)
find_library(PROACTOR_WSLAY_LIBRARY wslay)
find_package(OpenSSL 3 QUIET COMPONENTS Crypto)
if(PROACTOR_WITH_WEBSOCKET AND PROACTOR_WSLAY_INCLUDE_DIR AND PROACTOR_WSLAY_LIBRARY
   AND OpenSSL_FOUND)
  add_library(proactor_wslay UNKNOWN IMPORTED GLOBAL)
  set_target_properties(proactor_wslay PROPERTIES IMPORTED_LOCATION ${PROACTOR_WSLAY_LIBRARY}
                        INTERFACE_INCLUDE_DIRECTORIES ${PROACTOR_WSLAY_INCLUDE_DIR})
  list(APPEND http_sources websocket/optional/answer.c websocket/optional/wslay.c)
  list(APPEND http_link proactor_wslay OpenSSL::Crypto)
  list(APPEND http_link_installed wslay crypto)
  list(APPEND http_debian libwslay-dev libssl-dev)
else()
  message(STATUS "WebSocket is off, or wslay or OpenSSL 3 was not found (Debian: libwslay-dev and "
                 "libssl-dev), so its requests get 501")
  list(APPEND http_sources websocket/optional/absent.c)
endif()
