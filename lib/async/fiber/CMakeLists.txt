target_sources(proactor_objects PRIVATE await.c cancel.c coroutine.c fiber.c generator.c locals.c
                                        run.c scope.c spawn.c stack_pool.c)
