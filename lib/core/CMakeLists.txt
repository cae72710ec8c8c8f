target_sources(proactor_objects PRIVATE error.c)
