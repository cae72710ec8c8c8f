# Defines proactor_llhttp if the system has llhttp: as a library, or as the C sources that are all
# that Debian 12 ships. PROACTOR_LLHTTP_FROM_SOURCE says which.
if(TARGET proactor_llhttp)
  return()
endif()
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(LLHTTP QUIET IMPORTED_TARGET GLOBAL libllhttp)
endif()
if(LLHTTP_FOUND)
  add_library(proactor_llhttp ALIAS PkgConfig::LLHTTP)
  return()
endif()

find_path(PROACTOR_LLHTTP_SOURCE_DIR llhttp.c PATHS /usr/share/llhttp NO_CMAKE_FIND_ROOT_PATH)
find_path(PROACTOR_LLHTTP_INCLUDE_DIR llhttp.h PATHS /usr/share/include/llhttp
          NO_CMAKE_FIND_ROOT_PATH)
if(PROACTOR_LLHTTP_SOURCE_DIR AND PROACTOR_LLHTTP_INCLUDE_DIR)
  add_library(proactor_llhttp STATIC ${PROACTOR_LLHTTP_SOURCE_DIR}/api.c
              ${PROACTOR_LLHTTP_SOURCE_DIR}/http.c ${PROACTOR_LLHTTP_SOURCE_DIR}/llhttp.c)
  target_include_directories(proactor_llhttp SYSTEM PUBLIC ${PROACTOR_LLHTTP_INCLUDE_DIR})
  # Not our code, so neither our warnings nor our lint.
  target_compile_options(proactor_llhttp PRIVATE -w)
  # Its objects go into the shared library too, which must not export them.
  set_target_properties(proactor_llhttp PROPERTIES EXPORT_COMPILE_COMMANDS OFF
                        POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  set(PROACTOR_LLHTTP_FROM_SOURCE ON)
endif()
