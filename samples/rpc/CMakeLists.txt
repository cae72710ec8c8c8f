# The tests use the client and server without the command line.
add_library(rpc_calls STATIC client.c frame.c server.c transport.c)
target_include_directories(rpc_calls PUBLIC ..)
target_link_libraries(rpc_calls PUBLIC proactor::proactor_static)

add_executable(rpc main.c methods.c)
target_link_libraries(rpc PRIVATE rpc_calls)
