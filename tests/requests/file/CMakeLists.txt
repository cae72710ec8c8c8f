proactor_add_suite(requests-file
  copy.c file.c open.c open_posix.c path.c path_posix.c storage.c unlock.c write_flags.c xattr.c)
if(PROACTOR_SYSTEM STREQUAL linux)
  target_sources(test-requests-file PRIVATE acl_linux.c data_sync_linux.c kernel_linux.c sync_linux.c)
endif()
