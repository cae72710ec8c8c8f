/* Passing on what one socket has received to another, through a pipe.
 *
 * An op has a pipe only while bytes are in it. A loop has few, and keeps them for reuse. */
#include "os/splice.h"
#include "requests/relay/splice.h"
#include "requests/stream/stream.h"

enum {
    ARG_FROM,
    ARG_DROPPED,
    ARG_PIPE
};
enum {
    PIPES_MAX = 32
};

typedef struct splice_pipe {
    os_descriptor ends[2];
    struct splice_pipe *next_spare;
    size_t size; /* of what is in it */
} splice_pipe;

typedef struct pipe_cache {
    splice_pipe *spare;
    size_t count;
} pipe_cache;

static void destroy_pipe(pro_loop *loop, pipe_cache *cache, splice_pipe *pipe) {
    backend_close(loop->backend, &pipe->ends[0]);
    backend_close(loop->backend, &pipe->ends[1]);
    pro_loop_free(loop, pipe, sizeof *pipe);
    cache->count--;
}

static pipe_cache *cache_of(pro_loop *loop) {
    static const pro_extension extension = {.size = sizeof(pipe_cache)};
    return pro_loop_extension(loop, &extension);
}

void pro__splice_close_pipes(pro_loop *loop) {
    pipe_cache *cache = cache_of(loop);
    for (splice_pipe *pipe; cache && (pipe = cache->spare);) {
        cache->spare = pipe->next_spare;
        destroy_pipe(loop, cache, pipe);
    }
}

static splice_pipe *take_pipe(pro_loop *loop) {
    pipe_cache *cache = cache_of(loop);
    splice_pipe *pipe = cache ? cache->spare : NULL;
    if (pipe) {
        cache->spare = pipe->next_spare;
        return pipe;
    }
    if (!cache || cache->count == PIPES_MAX || !(pipe = pro_loop_allocate(loop, sizeof *pipe)))
        return NULL;
    if (BACKEND_CALL(loop->backend, CALL_SPLICE_PIPE, .data = pipe->ends)) {
        pro_loop_free(loop, pipe, sizeof *pipe);
        return NULL;
    }
    pipe->size = 0;
    cache->count++;
    return pipe;
}

static void return_pipe(op *self) {
    splice_pipe *pipe = self->request.args[ARG_PIPE].pointer;
    if (!pipe)
        return;
    self->request.args[ARG_PIPE].pointer = NULL;
    pipe_cache *cache = cache_of(self->loop);
    if (pipe->size) {
        *(uint64_t *)self->request.args[ARG_DROPPED].pointer += pipe->size;
        destroy_pipe(self->loop, cache, pipe);
    } else {
        pipe->next_spare = cache->spare;
        cache->spare = pipe;
    }
}

static pro_handle *source_of(const op *self) {
    return self->request.args[ARG_FROM].pointer;
}

static bool is_plain_socket(const pro_handle *handle) {
    unsigned traits = handle->io.descriptor.traits;
    return handle_type(handle) == PRO_HANDLE_STREAM_SOCKET && !handle->layered &&
           traits & TRAIT_NONBLOCKING && !(traits & TRAIT_RECORDS);
}

static void describe(op *self, os_call_code code, size_t size) {
    os_call *call = call_describe(self, code);
    call->data = ((splice_pipe *)self->request.args[ARG_PIPE].pointer)->ends;
    call->size = size;
}

/* The op has no place in the source's line of reads, so it reads only while that is empty. */
static void start_splice(pro_op *started) {
    op *self = op_of(started);
    pro_handle *from = source_of(self);
    if (from->state == HANDLE_OPEN && is_plain_socket(from) &&
        is_plain_socket(self->request.handle) && list_is_empty(&from->queues[QUEUE_READS]) &&
        !handle_has_kept_input(from))
        self->request.args[ARG_PIPE].pointer = take_pipe(self->loop);
    if (!self->request.args[ARG_PIPE].pointer) {
        pro__op_end(self, PRO_ENOTSUP);
        return;
    }
    describe(self, CALL_SPLICE_IN, OS_SPLICE_SIZE_MAX);
    self->call.os.descriptor = &from->io.descriptor;
    pro__call_issue(self);
}

/* The kernel reports an error once, so the source keeps it for its next read. */
static bool after_reading(op *self, splice_pipe *pipe, int64_t outcome) {
    if (outcome > 0) {
        handle_note_progress(source_of(self));
        pipe->size = (size_t)outcome;
        describe(self, CALL_SPLICE_OUT, pipe->size);
        return true;
    }
    if (outcome < 0 && outcome != -ECANCELED && outcome != -EINVAL && outcome != -EAGAIN)
        source_of(self)->kept_error = (uint16_t)-outcome;
    pro__op_end(self, outcome ? PRO_ENOTSUP : PRO_EAGAIN);
    return false;
}

static bool splice_step(op *self, int64_t outcome) {
    splice_pipe *pipe = self->request.args[ARG_PIPE].pointer;
    bool more;
    if (self->call.os.code == CALL_SPLICE_IN) {
        more = after_reading(self, pipe, outcome);
    } else {
        more = pro__count_written(self, outcome, self->result.bytes + pipe->size);
        self->call.os.size = pipe->size -= outcome > 0 ? (size_t)outcome : 0;
    }
    if (!more)
        return_pipe(self);
    return more;
}

static int prepare_splice(pro_op *prepared) {
    source_of(op_of(prepared))->library_refs++;
    return 0;
}

static void dispose_splice(pro_op *finished) {
    handle_unref(source_of(op_of(finished)));
}

pro_request pro__splice(pro_handle *from, pro_handle *to, uint64_t *dropped) {
    static const core_class kind = {.request = {.name = "splice",
                                                .flags = PRO_CLASS_WRITES,
                                                .prepare = prepare_splice,
                                                .start = start_splice,
                                                .cancel = pro__call_cancel,
                                                .dispose = dispose_splice},
                                    .step = splice_step};
    return (pro_request){
        .kind = &kind.request, .handle = to, .args = {{.pointer = from}, {.pointer = dropped}}};
}
