# libproactor-sim. It is a backend, so it sees the private headers of its own release.
if(WIN32)
  message(STATUS "The simulator needs a POSIX system, so it is not built")
  return()
endif()

set(seeding absent)
if(TARGET proactor_tls)
  set(seeding seeded)
  find_package(OpenSSL 3 REQUIRED)
  set(openssl LINK OpenSSL::Crypto FIND "OpenSSL 3" PC_REQUIRES "libcrypto >= 3.0" DEBIAN libssl-dev)
endif()
proactor_add_library(sim DESCRIPTION "A deterministic simulator for programs on libproactor"
                     HEADERS sim.h FOLDERS base disk explore host net ${openssl})
target_sources(proactor_sim_objects PRIVATE openssl/${seeding}.c)
target_include_directories(proactor_sim_objects PRIVATE ..)
target_compile_options(proactor_sim_objects PRIVATE -fno-strict-aliasing)
target_compile_definitions(proactor_sim_objects PRIVATE PROACTOR_RELEASE="${PROJECT_VERSION}")
