/* Playing a scene once for every point in it at which a fault can strike. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "faults.h"

/* Whatever a scene has made is released afterwards, however far it got. */
typedef struct stage {
    pro_loop *loop;
    pro_result values[32];
    size_t value_count;
    pro_handle *ends[4];
    pro_future *future;
    pro_promise *promise;
    pro_stream *stream;
    pro_channel *channel;
    pro_semaphore *semaphore;
    pro_mutex *mutex;
    pro_event *event;
    pro_reader *reader;
    pro_writer *writer;
    pro_fiber *fiber;
    pro_coroutine *coroutine;
    pro_pool *pool;
    pro_group *group;
    pro_trace *trace;
    void *aligned; /* one byte */
} stage;

/* Returns whether it got to its end. */
typedef bool scene(stage *on);

/* Lets the nth chance of each of `faults` strike, for every n: alone, and with all that follow. The
 * scene may stop with that fault's error and no other, and nothing may leak. */
void sweep(scene *play, unsigned faults);

/* Whether `error` is 0. Otherwise it must be the error of a fault that has struck. */
bool went_well(const char *file, int line, int error);

/* Runs `request`. Its value stays on the stage. */
pro_result perform(stage *on, pro_request request);

#define TRY(error)                                                                                 \
    if (!went_well(__FILE__, __LINE__, (error)))                                                   \
    return false

/* Declares `name` as the result of a request that succeeded. */
#define GET(name, request)                                                                         \
    pro_result name = perform(on, (request));                                                      \
    TRY((name).error)

#define DO(request) TRY(perform(on, (request)).error)

/* The error of a call that gives NULL without memory. */
#define MADE(pointer) ((pointer) ? 0 : PRO_ENOMEM)

#endif
