proactor_add_suite(requests-file
  abi.c copy.c file.c open.c open_posix.c path.c path_posix.c range_lock.c range_lock_posix.c
  storage.c unlock.c unnamed.c volume.c write_flags.c xattr.c)
if(PROACTOR_SYSTEM STREQUAL linux)
  target_sources(test-requests-file PRIVATE acl_linux.c data_sync_linux.c kernel_linux.c sync_linux.c
                                            volume_linux.c)
endif()
proactor_simulate_suite(requests-file)
