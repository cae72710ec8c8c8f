/* A program for inspected.sh to look at.
 *
 *     inspect-subject trace FILE NAME...   traces two loops, with a fiber, mark and span per NAME
 *     inspect-subject name                 prints the name of one of its functions
 */
#include <proactor/proactor.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(int error) {
    if (error) {
        fprintf(stderr, "%s\n", pro_strerror(error));
        exit(1);
    }
}

static pro_result take_a_nap(void *name) {
    pro_time began = pro_now();
    pro_trace_mark(pro_fiber_loop(), name);
    pro_await(pro_timeout(pro_never(), 2 * PRO_MILLISECOND));
    pro_trace_span(pro_fiber_loop(), name, began);
    return (pro_result){0};
}

static pro_trace *trace_loop(const char *track, char **names) {
    pro_loop *loop;
    must(pro_loop_create(&loop, NULL, NULL));
    must(pro_trace_start(loop, &(pro_trace_options){.name = track}));
    for (; *names; names++)
        must(pro_spawn(loop, take_a_nap, *names, &(pro_fiber_options){.name = *names}, NULL));
    must(pro_loop_run(loop));
    pro_trace *trace = pro_trace_stop(loop);
    must(pro_loop_destroy(loop));
    return trace;
}

int main(int argc, char **argv) {
    if (argc > 3 && strcmp(argv[1], "trace") == 0) {
        pro_trace *traces[] = {trace_loop("first", argv + 3), trace_loop(argv[3], argv + 3)};
        int error = pro_trace_save(traces, 2, argv[2]);
        pro_trace_destroy(traces[0]);
        pro_trace_destroy(traces[1]);
        must(error);
        return 0;
    }
    char name[PRO_FUNCTION_NAME_SIZE];
    puts(pro_function_name((pro_code *)take_a_nap, name));
    return 0;
}
