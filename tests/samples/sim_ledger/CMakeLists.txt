if(TARGET sim-ledger AND NOT CMAKE_CROSSCOMPILING)
  proactor_add_script(sim_ledger)
endif()
