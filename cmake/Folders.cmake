# A folder is the unit of the build, so adding a file or a part needs no entry in a list.

# proactor_add_folders(TARGET FOLDER...) gives TARGET every C file directly in each FOLDER.
function(proactor_add_folders target)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(proactor_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()
