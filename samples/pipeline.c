/* A pipeline of generators: count, square, print.
 *
 * The counter has no end and the printer is slow. Each stream holds two items, so the counter stays
 * only a few numbers ahead. When the printer has had enough, the stages unwind in turn.
 */
#include <proactor/proactor.h>

#include <inttypes.h>
#include <stdio.h>

enum {
    STREAM_CAPACITY = 2,
    LINES = 20
};

static pro_result count(void *arg) {
    int64_t *counted = arg;
    int error = 0;
    while (!error)
        error = pro_emit(pro_result_of_number(++*counted)); /* waits while the stream is full */
    return pro_result_of_error(error);
}

static pro_result square(void *counted) {
    pro_stream *numbers;
    int error = pro_stream_create(pro_fiber_loop(), pro_generate(count, counted, NULL),
                                  STREAM_CAPACITY, &numbers);
    if (error)
        return pro_result_of_error(error);
    while (!error) {
        pro_result next = pro_await(pro_next(numbers));
        error = next.error ? next.error : pro_emit(pro_result_of_number(next.number * next.number));
    }
    pro_await(pro_stream_finish(numbers));
    return pro_result_of_error(error);
}

static pro_result print(void *arg) {
    (void)arg;
    int64_t counted = 0;
    pro_stream *squares;
    int error = pro_stream_create(pro_fiber_loop(), pro_generate(square, &counted, NULL),
                                  STREAM_CAPACITY, &squares);
    if (error)
        return pro_result_of_error(error);
    for (int line = 0; line < LINES && !error; line++) {
        pro_result next = pro_await(pro_next(squares));
        error = next.error ? next.error : pro_await(pro_sleep(5 * PRO_MILLISECOND)).error;
        if (!error)
            printf("%" PRId64 " (the counter is at %" PRId64 ")\n", next.number, counted);
    }
    pro_await(pro_stream_finish(squares)); /* after this, nothing uses `counted` */
    return pro_result_of_error(error);
}

int main(void) {
    pro_loop *loop;
    pro_reason why;
    if (pro_loop_create(&loop, NULL, &why)) {
        fprintf(stderr, "%s\n", why.text);
        return 1;
    }
    pro_result result = pro_block_on(loop, pro_fiber_run(print, NULL, NULL));
    if (result.error)
        fprintf(stderr, "the pipeline failed: %s\n", pro_result_message(result));
    pro_loop_destroy(loop);
    return result.error ? 1 : 0;
}
