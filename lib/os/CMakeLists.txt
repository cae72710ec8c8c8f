target_sources(proactor_objects PRIVATE
  posix/address.c
  posix/beneath.c
  posix/call.c
  posix/descriptor.c
  posix/error.c
  posix/file.c
  posix/process.c
  posix/send_file.c
  posix/sigpipe.c
  posix/socket.c
  posix/thread.c
  posix/waker.c)
