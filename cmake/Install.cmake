# Installs the core library, its headers, its .pc file and the CMake package.
include(CMakePackageConfigHelpers)

install(TARGETS proactor proactor_static EXPORT proactor-targets
        LIBRARY COMPONENT runtime NAMELINK_COMPONENT development RUNTIME COMPONENT runtime
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
# The optional libraries install their own headers.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/proactor TYPE INCLUDE
        REGEX "/(tls|http|curl|sim)(_[a-z_]+)?\\.h$" EXCLUDE)

set(with_liburing FALSE)
set(pc_private_libraries -pthread)
if(PROACTOR_HAVE_LIBURING)
  set(with_liburing TRUE)
  set(pc_private_libraries "-luring -pthread")
elseif(WIN32)
  set(pc_private_libraries "-lws2_32 -liphlpapi -lntdll")
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/proactor)
install(EXPORT proactor-targets NAMESPACE proactor:: DESTINATION ${package_dir})
configure_file(${CMAKE_CURRENT_LIST_DIR}/proactor-config.cmake.in proactor-config.cmake @ONLY)
write_basic_package_version_file(proactor-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/proactor-config.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/proactor-config-version.cmake DESTINATION ${package_dir})

# The prefix is relative to the .pc file, so that `cmake --install --prefix` and a moved tree work.
if(IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR})
  set(pc_prefix ${CMAKE_INSTALL_PREFIX})
else()
  file(RELATIVE_PATH up_to_prefix /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
  string(REGEX REPLACE "/$" "" pc_prefix "\${pcfiledir}/${up_to_prefix}")
endif()
cmake_path(APPEND pc_libdir "\${prefix}" ${CMAKE_INSTALL_LIBDIR})
cmake_path(APPEND pc_includedir "\${prefix}" ${CMAKE_INSTALL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/proactor.pc.in proactor.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/proactor.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
