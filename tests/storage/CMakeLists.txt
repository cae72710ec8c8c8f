# The file and path API. tests/core has opening, describing and plain positioned I/O.
proactor_add_suite(storage copy.c file.c path.c storage.c unlock.c)
if(UNIX)
  target_sources(test-storage PRIVATE path_posix.c)
endif()
if(PROACTOR_SYSTEM STREQUAL linux)
  target_sources(test-storage PRIVATE data_sync_linux.c kernel_linux.c sync_linux.c)
  proactor_add_script(random_reads)
endif()
