# Both libraries are made from the same objects.
add_library(proactor_objects OBJECT)
set_target_properties(proactor_objects PROPERTIES POSITION_INDEPENDENT_CODE ON
                                                  C_VISIBILITY_PRESET hidden)
target_include_directories(proactor_objects PRIVATE ${PROJECT_SOURCE_DIR}/include .)
# A pro_op and a pro_address are opaque words to their owner and structs to the library.
target_compile_options(proactor_objects PRIVATE -fno-strict-aliasing)
set(proactor_dependencies Threads::Threads)
if(WIN32)
  set(proactor_dependencies ws2_32 iphlpapi ntdll)
endif()

add_subdirectory(os)
enable_language(ASM) # here, above every target that gets the fiber switch
add_subdirectory(os/fiber)
add_subdirectory(backend)
proactor_add_folders(proactor_objects base core threads queues buffers requests requests/stream
                     requests/net requests/file requests/time requests/process requests/relay async async/fiber
                     inspect setup io group export)

add_library(proactor SHARED $<TARGET_OBJECTS:proactor_objects>)
add_library(proactor_static STATIC $<TARGET_OBJECTS:proactor_objects>)
set_target_properties(proactor PROPERTIES VERSION ${PROJECT_VERSION}
                                          SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(proactor_static PROPERTIES OUTPUT_NAME proactor)
foreach(library proactor proactor_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE "$<BUILD_INTERFACE:${proactor_dependencies}>")
  add_library(proactor::${library} ALIAS ${library})
endforeach()

if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF" OR (MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU))
  target_compile_options(proactor_objects PRIVATE -fno-semantic-interposition)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(proactor PRIVATE -Wl,--version-script=${exports})
  set_target_properties(proactor PROPERTIES LINK_DEPENDS ${exports})
endif()

# Threads and signal handlers may still run the library's code after dlclose. macOS does not unload
# a library that has thread-local variables, and on Windows the library pins itself.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  target_link_options(proactor PRIVATE -Wl,-z,nodelete)
endif()

if(PROACTOR_INSTALL)
  include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Libraries.cmake)
option(PROACTOR_WITH_TLS "Build the TLS library, if OpenSSL 3 is found" ${PROJECT_IS_TOP_LEVEL})
if(PROACTOR_BUILD_PROGRAMS OR PROJECT_IS_TOP_LEVEL) # proactor-serve is made of it
  set(wants_http ON)
endif()
option(PROACTOR_WITH_HTTP "Build the HTTP library, if llhttp is found" ${wants_http})
option(PROACTOR_WITH_CURL "Build the libcurl library, if libcurl is found" ${PROJECT_IS_TOP_LEVEL})
option(PROACTOR_WITH_SIM "Build the simulator" ${PROJECT_IS_TOP_LEVEL})
foreach(name tls http curl sim)
  string(TOUPPER PROACTOR_WITH_${name} wanted)
  if(${wanted})
    add_subdirectory(${name})
  endif()
endforeach()
