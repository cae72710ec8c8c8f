# proactor-bench looks for the programs that it runs beside itself. So they all go to a folder of
# their own, laid out as in the build, and only a link goes on the PATH.
set(home ${CMAKE_INSTALL_LIBEXECDIR}/proactor)
install(TARGETS proactor-bench DESTINATION ${home} COMPONENT bench)

get_target_property(programs proactor-bench MANUALLY_ADDED_DEPENDENCIES)
foreach(program IN LISTS programs)
  get_target_property(origin ${program} SOURCE_DIR)
  if(origin STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    install(TARGETS ${program} DESTINATION ${home}/bench COMPONENT bench)
  else()
    install(TARGETS ${program} DESTINATION ${home} COMPONENT bench)
  endif()
endforeach()

file(RELATIVE_PATH to_home ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR}/proactor)
file(CREATE_LINK ${to_home}/proactor-bench ${CMAKE_CURRENT_BINARY_DIR}/link SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/link TYPE BIN RENAME proactor-bench COMPONENT bench)
install(FILES ${PROJECT_SOURCE_DIR}/man/proactor-bench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1
        COMPONENT bench)
