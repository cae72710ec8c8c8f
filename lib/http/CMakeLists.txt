# libproactor-http. It sees only the public headers.
include(${PROJECT_SOURCE_DIR}/cmake/Llhttp.cmake)
if(NOT TARGET proactor_llhttp)
  message(STATUS "llhttp was not found (Debian: libllhttp-dev, or node-llhttp on Debian 12), "
                 "so the HTTP library is not built")
  return()
endif()

# The arguments of proactor_add_library, and further sources. Each part.cmake may add to them.
set(http_folders http1)
set(http_headers http.h)
set(http_sources)
set(http_uses)
set(http_link)
set(http_link_installed)
set(http_pc_requires)
set(http_debian)

if(NOT PROACTOR_LLHTTP_FROM_SOURCE)
  list(APPEND http_link proactor_llhttp)
  list(APPEND http_link_installed llhttp)
  list(APPEND http_debian libllhttp-dev)
endif()

if(TARGET proactor::tls)
  list(APPEND http_uses tls)
  list(APPEND http_sources optional/tls.c)
else()
  list(APPEND http_sources optional/no_tls.c)
endif()

option(PROACTOR_WITH_HTTP2 "Speak HTTP/2, if nghttp2 is found" ON)
if(PROACTOR_WITH_HTTP2 AND PKG_CONFIG_FOUND)
  pkg_check_modules(NGHTTP2 QUIET IMPORTED_TARGET GLOBAL libnghttp2>=1.43)
endif()
if(TARGET PkgConfig::NGHTTP2)
  list(APPEND http_folders http2)
  list(APPEND http_link PkgConfig::NGHTTP2)
  list(APPEND http_link_installed nghttp2)
  list(APPEND http_debian libnghttp2-dev)
  # It came with 1.61, and distributions have added it to older versions.
  include(CheckSymbolExists)
  set(CMAKE_REQUIRED_LIBRARIES PkgConfig::NGHTTP2)
  check_symbol_exists(nghttp2_option_set_max_continuations nghttp2/nghttp2.h
                      HAVE_MAX_CONTINUATIONS)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(HAVE_MAX_CONTINUATIONS)
    set_source_files_properties(http2/session.c PROPERTIES COMPILE_DEFINITIONS
                                HAVE_MAX_CONTINUATIONS)
  endif()
else()
  message(STATUS "nghttp2 is off or was not found (Debian: libnghttp2-dev), so HTTP/2 is not built")
  list(APPEND http_sources optional/no_http2.c)
endif()

foreach(part files websocket events)
  include(${CMAKE_CURRENT_SOURCE_DIR}/${part}/part.cmake OPTIONAL)
endforeach()

proactor_add_library(http DESCRIPTION "An HTTP server for libproactor" HEADERS ${http_headers}
                     FOLDERS ${http_folders} USES ${http_uses} LINK ${http_link}
                     LINK_INSTALLED ${http_link_installed} PC_REQUIRES ${http_pc_requires}
                     DEBIAN ${http_debian})
target_sources(proactor_http_objects PRIVATE ${http_sources})

if(PROACTOR_LLHTTP_FROM_SOURCE)
  target_link_libraries(proactor_http_objects PRIVATE proactor_llhttp)
  target_sources(proactor_http PRIVATE $<TARGET_OBJECTS:proactor_llhttp>)
  target_sources(proactor_http_static PRIVATE $<TARGET_OBJECTS:proactor_llhttp>)
endif()

# Each exchange is zeroed. GCC would inline that as a string instruction, which is slow to start.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set_source_files_properties(exchange.c http1/http1.c PROPERTIES COMPILE_OPTIONS
                              -fno-builtin-memset)
  target_compile_options(proactor_http_objects PRIVATE -fno-semantic-interposition)
endif()
