# Requests that are composed of other I/O requests.
target_sources(proactor_objects PRIVATE serve.c)
