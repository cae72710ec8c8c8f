# proactor_sample(echo-handlers) builds bin/echo-handlers from echo_handlers.c.
function(proactor_sample name)
  string(REPLACE "-" "_" source ${name}.c)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE proactor::proactor_static)
endfunction()

proactor_sample(echo-handlers)
proactor_sample(echo-futures)
proactor_sample(echo-fibers)
proactor_sample(first-answer)
proactor_sample(pipeline)
