# Combinators, futures, streams and coordination, built on the public interface alone.
add_subdirectory(fiber)
