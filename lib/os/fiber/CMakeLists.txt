if(WIN32)
  target_sources(proactor_objects PRIVATE cxx_search_windows.c exceptions.c windows.c)
  return()
endif()

option(PROACTOR_FIBER_UCONTEXT "Switch fibers with ucontext even where there is assembly" OFF)

# The compiler knows its target; CMAKE_SYSTEM_PROCESSOR is wrong under -m32 and the like.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" PROACTOR_TARGET_X86_64)
check_symbol_exists(__aarch64__ "" PROACTOR_TARGET_AARCH64)

if(PROACTOR_FIBER_UCONTEXT OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  set(jump jump_ucontext.c)
elseif(PROACTOR_TARGET_X86_64)
  set(jump jump_x86_64.S)
elseif(PROACTOR_TARGET_AARCH64)
  set(jump jump_aarch64.S)
else()
  set(jump jump_ucontext.c)
endif()
target_sources(proactor_objects PRIVATE continuation.c exceptions.c stack.c ${jump}
                                        cxx_search_$<IF:$<BOOL:${APPLE}>,darwin,elf>.c)

# No switch here is known to work with shadow stacks. A linker advertises them only if every object
# does, and the assembly files do not.
include(CheckCCompilerFlag)
check_c_compiler_flag(-fcf-protection=none PROACTOR_HAS_CF_PROTECTION)
if(PROACTOR_HAS_CF_PROTECTION)
  set_source_files_properties(jump_ucontext.c TARGET_DIRECTORY proactor_objects
                              PROPERTIES COMPILE_OPTIONS -fcf-protection=none)
endif()
