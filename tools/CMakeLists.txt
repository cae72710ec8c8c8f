# proactor_tool(NAME [NEEDS TARGET FROM PACKAGE]) builds and installs the current folder as NAME.
# A program whose library is missing is left out, so that everything else still builds.
function(proactor_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 tool "" "NEEDS;FROM" "")
  if(tool_NEEDS AND NOT TARGET ${tool_NEEDS})
    message(STATUS "Not building ${name}: it needs ${tool_FROM}")
    return()
  endif()
  add_executable(${name})
  proactor_add_folders(${name} .)
  target_link_libraries(${name} PRIVATE proactor::proactor_static ${tool_NEEDS})
  if(PROACTOR_INSTALL)
    install(TARGETS ${name} COMPONENT tools)
    install(FILES ${PROJECT_SOURCE_DIR}/man/${name}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
            COMPONENT tools)
  endif()
endfunction()

proactor_add_subdirectories()
