proactor_add_suite(async
  chain.c channel.c combine.c future.c promise_posix.c retry.c shared.c shortage.c stream.c sync.c)
# These are slow, and do no I/O, so they cannot differ between backends.
proactor_add_suite(async-once ONCE long_chains.c)

proactor_add_subdirectories()
proactor_simulate_suite(async)
