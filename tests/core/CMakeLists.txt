# The conformance suite of the core: one file per feature.
proactor_add_suite(core
  abi.c
  address.c
  arguments.c
  buffer.c
  busy.c
  cancel.c
  close.c
  common.c
  common_posix.c
  completion.c
  context.c
  deadline.c
  destroy.c
  extend.c
  fairness.c
  file.c
  gather.c
  loop.c
  memory.c
  ready.c
  resolve.c
  socket.c
  stream.c
  thread.c
  thread_pool.c
  timer.c
  work.c)
target_compile_definitions(test-core PRIVATE PROACTOR_VERSION="${PROJECT_VERSION}")

if(UNIX)
  target_sources(test-core PRIVATE file_posix.c guest_posix.c handle_posix.c ring_posix.c)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  target_sources(test-core PRIVATE dual_stack_linux.c kernel_linux.c)
endif()
