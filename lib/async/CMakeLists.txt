# Combinators, futures, streams and coordination, built on the public interface alone.
target_sources(proactor_objects PRIVATE chain.c channel.c combine.c future.c future_wait.c promise.c
                                        stream.c sync.c waitable.c)
add_subdirectory(fiber)
