# Cost grows no faster than the job, and the stack does not grow with it.
if(WIN32) # where clock() gives wall time
  message(STATUS "The growth tests need the process's CPU time, so they are left out")
elseif(PROACTOR_SANITIZE MATCHES thread)
  message(STATUS "The growth tests take minutes under ThreadSanitizer, so they are left out")
else()
  proactor_add_suite(growth growth.c fibers.c futures.c handles.c nesting.c waits.c)
endif()
