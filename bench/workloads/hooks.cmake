# The files that submit and run ops, without their tests for hooks. Being linked first, they
# take the place of the library's.
add_library(bench_unhooked OBJECT ${PROJECT_SOURCE_DIR}/lib/core/op.c
                                  ${PROJECT_SOURCE_DIR}/lib/core/submit.c
                                  ${PROJECT_SOURCE_DIR}/lib/core/turn.c)
foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS)
  set_property(TARGET bench_unhooked PROPERTY ${property}
               $<TARGET_PROPERTY:proactor_objects,${property}>)
endforeach()
set_target_properties(bench_unhooked PROPERTIES POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden EXPORT_COMPILE_COMMANDS OFF)
target_compile_definitions(bench_unhooked PRIVATE PROACTOR_MONITORABLE=false)

foreach(program hooked unhooked)
  add_executable(${program} peers/hooked.c)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${helper_directory})
  target_link_libraries(${program} PRIVATE proactor::proactor_static)
  add_dependencies(proactor-bench ${program})
endforeach()
target_sources(unhooked PRIVATE $<TARGET_OBJECTS:bench_unhooked>)

add_bench_test(hooks hooks)
