if(NOT TARGET proactor_sim)
  message(STATUS "The simulator is not built, so sim-ledger is left out")
  return()
endif()

# The benchmark runs the scenario without the command line.
add_library(sim_ledger_scenario STATIC client.c ledger.c scenario.c servers.c)
target_include_directories(sim_ledger_scenario PUBLIC ..)
target_link_libraries(sim_ledger_scenario PUBLIC proactor::sim_static)

add_executable(sim-ledger main.c)
target_link_libraries(sim-ledger PRIVATE sim_ledger_scenario)
