proactor_add_suite(languages ONCE abi.c ffi.c)
# These build and load programs of their own, which a sanitized library would not suit.
if(NOT PROACTOR_SANITIZE AND NOT CMAKE_CROSSCOMPILING AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  proactor_add_script(languages)
endif()
