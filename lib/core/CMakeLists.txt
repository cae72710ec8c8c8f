target_sources(proactor_objects PRIVATE
  buffer.c
  call.c
  context.c
  dispatch.c
  error.c
  extension.c
  handle.c
  idle.c
  inbox.c
  inspect.c
  loop.c
  op.c
  options.c
  request.c
  workers.c
  requests/accept.c
  requests/close.c
  requests/file.c
  requests/ready.c
  requests/receive.c
  requests/send_file.c
  requests/socket.c
  requests/time.c
  requests/transfer.c
  requests/vectored.c
  requests/work.c
  socket.c)
# A pro_op and a pro_address are opaque words to their owner and structs to the library.
target_compile_options(proactor_objects PRIVATE -fno-strict-aliasing)
