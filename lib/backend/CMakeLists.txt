target_sources(proactor_objects PRIVATE
  attempt.c
  select.c
  reactor/epoll.c
  reactor/poll.c
  reactor/reactor.c)

set(PROACTOR_HAVE_LIBURING OFF)
if(PROACTOR_WITH_LIBURING AND PKG_CONFIG_FOUND)
  pkg_check_modules(PROACTOR_LIBURING QUIET IMPORTED_TARGET GLOBAL liburing>=2.3)
  if(PROACTOR_LIBURING_FOUND)
    set(PROACTOR_HAVE_LIBURING ON)
  endif()
endif()
set(PROACTOR_HAVE_LIBURING ${PROACTOR_HAVE_LIBURING} CACHE INTERNAL "")

if(PROACTOR_HAVE_LIBURING)
  message(STATUS "proactor: io_uring backend with liburing ${PROACTOR_LIBURING_VERSION}")
  target_sources(proactor_objects PRIVATE
    uring/buffers.c
    uring/prepare.c
    uring/registry.c
    uring/ring.c
    uring/setup.c
    uring/slots.c
    uring/uring.c)
  target_include_directories(proactor_objects SYSTEM PRIVATE ${PROACTOR_LIBURING_INCLUDE_DIRS})
  set(proactor_dependencies ${proactor_dependencies} PkgConfig::PROACTOR_LIBURING PARENT_SCOPE)
else()
  message(STATUS "proactor: no io_uring backend, which needs pkg-config and liburing 2.3 or later")
  target_sources(proactor_objects PRIVATE uring/absent.c)
endif()
