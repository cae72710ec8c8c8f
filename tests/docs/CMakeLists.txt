# The programs that these build could not load a sanitized library.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT PROACTOR_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  proactor_add_script(docs)
endif()
