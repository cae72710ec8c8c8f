# Cost grows no faster than the job, and the stack does not grow with it.
if(UNIX) # on Windows, clock() gives wall time
  proactor_add_suite(growth growth.c fibers.c futures.c handles.c nesting.c waits.c)
  if(PROACTOR_SANITIZE MATCHES thread)
    target_compile_definitions(test-growth PRIVATE FEW_FIBERS)
  endif()
endif()
