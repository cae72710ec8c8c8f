# Requests that are composed of other I/O requests.
target_sources(proactor_objects PRIVATE reader.c serve.c whole_file.c writer.c)
