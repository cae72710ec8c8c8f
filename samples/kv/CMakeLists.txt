add_executable(kv commands.c main.c resp.c store.c text.c)
target_link_libraries(kv PRIVATE proactor::proactor_static)
