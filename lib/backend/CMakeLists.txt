target_sources(proactor_objects PRIVATE address_text.c compound.c copy_file.c copy_range.c lookup.c
                                        replace.c select.c write.c reactor/poll.c
                                        reactor/poll_set.c reactor/reactor.c)

# select.c gets the list of backends, best first, as PROACTOR_BACKENDS.
set(backends "")
set(PROACTOR_HAVE_LIBURING OFF)
if(PROACTOR_SYSTEM STREQUAL linux)
  list(APPEND backends uring epoll)
  target_sources(proactor_objects PRIVATE reactor/epoll.c)
  if(PROACTOR_WITH_LIBURING AND PKG_CONFIG_FOUND)
    pkg_check_modules(PROACTOR_LIBURING QUIET IMPORTED_TARGET GLOBAL liburing>=2.3)
  endif()
  if(PROACTOR_WITH_LIBURING AND PROACTOR_LIBURING_FOUND)
    message(STATUS "proactor: io_uring backend with liburing ${PROACTOR_LIBURING_VERSION}")
    set(PROACTOR_HAVE_LIBURING ON)
    proactor_add_folders(proactor_objects uring)
    target_include_directories(proactor_objects SYSTEM PRIVATE ${PROACTOR_LIBURING_INCLUDE_DIRS})
    list(APPEND proactor_dependencies PkgConfig::PROACTOR_LIBURING)
  else()
    message(STATUS "proactor: no io_uring backend, which needs pkg-config and liburing 2.3 or later")
    target_sources(proactor_objects PRIVATE uring_absent.c)
  endif()
endif()

if(PROACTOR_KQUEUE_PREFIX)
  find_path(PROACTOR_KQUEUE_INCLUDE_DIR sys/event.h REQUIRED NO_DEFAULT_PATH
            PATHS ${PROACTOR_KQUEUE_PREFIX} PATH_SUFFIXES include/kqueue include)
  find_library(PROACTOR_KQUEUE_LIBRARY kqueue REQUIRED NO_DEFAULT_PATH
               PATHS ${PROACTOR_KQUEUE_PREFIX} PATH_SUFFIXES lib lib64)
  target_include_directories(proactor_objects SYSTEM PRIVATE ${PROACTOR_KQUEUE_INCLUDE_DIR})
  list(APPEND proactor_dependencies ${PROACTOR_KQUEUE_LIBRARY})
endif()
if(PROACTOR_KQUEUE_PREFIX OR CMAKE_SYSTEM_NAME MATCHES "Darwin|BSD")
  list(APPEND backends kqueue)
  target_sources(proactor_objects PRIVATE reactor/kqueue.c)
endif()
list(APPEND backends poll)

set(PROACTOR_BACKENDS ${backends} CACHE INTERNAL "")
set(PROACTOR_HAVE_LIBURING ${PROACTOR_HAVE_LIBURING} CACHE INTERNAL "")
set(proactor_dependencies ${proactor_dependencies} PARENT_SCOPE)

list(JOIN backends ", " names)
string(REGEX REPLACE ", poll$" " or poll" names ${names})
list(TRANSFORM backends REPLACE ".+" "BACKEND(\\0)")
list(JOIN backends "," backends)
set_source_files_properties(select.c TARGET_DIRECTORY proactor_objects PROPERTIES COMPILE_DEFINITIONS
                            "PROACTOR_BACKENDS=${backends};PROACTOR_BACKEND_NAMES=\"${names}\"")
