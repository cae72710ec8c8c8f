proactor_add_suite(async
  chain.c channel.c combine.c future.c promise_posix.c shortage.c stream.c sync.c)

proactor_add_subdirectories()
