target_sources(proactor_objects PRIVATE memory.c pool.c wheel.c)
