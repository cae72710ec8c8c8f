# The language level, warnings and sanitizers of every target in this project.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)
if(WIN32)
  # Windows 10, and none of the headers that define CALL_PENDING and the like. To GCC, the format
  # called printf is there Microsoft's, which is not the one that _GNU_SOURCE selects.
  add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOGDI
                          PRINTF_FORMAT=$<IF:$<C_COMPILER_ID:GNU>,gnu_printf,printf>)
else()
  add_compile_definitions(PRINTF_FORMAT=printf)
endif()
add_compile_options(-Wall -Wextra -Wshadow -Wundef -Wvla -Wformat=2
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
if(PROACTOR_WERROR)
  add_compile_options(-Werror)
endif()
if(PROACTOR_SANITIZE)
  add_compile_options(-fsanitize=${PROACTOR_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${PROACTOR_SANITIZE})
endif()
