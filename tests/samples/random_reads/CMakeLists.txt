if(PROACTOR_SYSTEM STREQUAL linux)
  proactor_add_script(random_reads)
endif()
