# Of the files with one name, a system gets the first on its list. So posix/ holds what works
# anywhere, and another folder holds what its system does better or differently.
set(sources_linux linux posix)
set(sources_darwin darwin bsd posix)
set(sources_freebsd freebsd linux/copy_in_kernel.c linux/make_descriptor.c bsd posix)
set(sources_netbsd netbsd darwin/inherit.c darwin/sigpipe.c freebsd/pages.c linux/make_descriptor.c
                   bsd posix)
set(sources_windows windows posix/acl.c posix/cgroup.c posix/copy_in_kernel.c posix/datagrams.c
                    posix/clone.c posix/needs_select.c posix/splice.c posix/xattr.c posix/link_open.c
                    posix/writeback.c)
set(places posix)
if(DEFINED sources_${PROACTOR_SYSTEM})
  set(places ${sources_${PROACTOR_SYSTEM}})
endif()

set(names "")
foreach(place IN LISTS places ITEMS .)
  file(GLOB files CONFIGURE_DEPENDS ${place}/*.c)
  if(place MATCHES "\\.c$")
    set(files ${place})
  endif()
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    if(NOT name IN_LIST names)
      list(APPEND names ${name})
      target_sources(proactor_objects PRIVATE ${file})
    endif()
  endforeach()
endforeach()
