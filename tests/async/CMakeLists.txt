proactor_add_suite(async buffered.c chain.c channel.c combine.c future.c promise_posix.c
                         shortage.c stream.c sync.c whole_file_posix.c)
