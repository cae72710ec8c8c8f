# Cost grows no faster than the job, and the stack does not grow with it.
if(WIN32) # where clock() gives wall time
  message(STATUS "The growth tests need the process's CPU time, so they are left out")
elseif(PROACTOR_SANITIZE MATCHES thread)
  message(STATUS "The growth tests take minutes under ThreadSanitizer, so they are left out")
else()
  proactor_add_suite(growth growth.c handles.c nesting.c waits.c)
  # These do no I/O, so they cannot differ between backends.
  proactor_add_suite(growth-once ONCE growth.c fibers.c futures.c)
endif()
