/* Starting a child. An exec reads the disk, so it is made where file calls are. */
#include "core/call.h"
#include "requests/net/share.h"
#include "requests/process/process.h"

#include <proactor/future.h>

typedef struct starter {
    os_exchange call; /* the command, and room for the child */
    os_command command;
    size_t block_size;
    pro_process *process; /* until the result has it */
} starter;

static int check_stream(const pro_loop *loop, pro_stdio stream, int index) {
    if ((unsigned)stream.mode > PRO_STDIO_OUTPUT ||
        (stream.mode == PRO_STDIO_OUTPUT && index != STREAM_ERRORS) ||
        (stream.mode == PRO_STDIO_HANDLE) != (stream.handle != NULL))
        return PRO_EINVAL;
    if (!stream.handle)
        return 0;
    if (stream.handle->loop != loop)
        return PRO_EINVAL;
    if (stream.handle->layered)
        return PRO_ENOTSUP;
    bool busy = handle_has_ops(stream.handle) || stream.handle->kept.unread;
    int error = handle_check_open(stream.handle);
    return !error && busy ? PRO_EBUSY : error;
}

static int copy_stream(starter *self, int index, pro_handle *handle) {
    pro_fd copy = (pro_fd)BACKEND_CALL(handle->loop->backend, CALL_DUPLICATE,
                                       .descriptor = &handle->io.descriptor);
    if (copy < 0)
        return pro_error_from_native((int)-copy);
    self->command.streams[index] = copy;
    return 0;
}

static void call_on_stream(const starter *self, const pro_loop *loop, os_call_code code,
                           int index) {
    os_descriptor stream = {.fd = self->command.streams[index], .traits = TRAIT_OWNED};
    BACKEND_CALL(loop->backend, code, .descriptor = &stream);
}

static int open_pipe(starter *self, int index) {
    pro_process *process = self->process;
    pro_handle *childs;
    int error = index == STREAM_INPUT ? pro_pipe(process->loop, &childs, &process->pipes[index])
                                      : pro_pipe(process->loop, &process->pipes[index], &childs);
    if (!error)
        error = copy_stream(self, index, childs);
    if (!error)
        call_on_stream(self, self->process->loop, CALL_SET_BLOCKING, index);
    pro_handle_release(childs);
    return error;
}

/* Programs expect their streams to block. That is a flag of the open file, which is why this
 * process cannot go on using the handle. */
static int hand_over(starter *self, int index, pro_handle *handle) {
    if (handle->state != HANDLE_OPEN) /* an earlier stream names it too */
        return 0;
    bool owned = handle->io.descriptor.traits & TRAIT_OWNED;
    pro_parcel parcel = {0};
    int error = pro_handle_pack(handle, &parcel);
    pro_parcel_discard(&parcel);
    if (!error && owned)
        call_on_stream(self, self->process->loop, CALL_SET_BLOCKING, index);
    return error;
}

static bool is_a_stream(const pro_process_options *options, const pro_handle *handle) {
    return handle == options->input.handle || handle == options->output.handle ||
           handle == options->errors.handle;
}

/* The copies lie above the numbers that they will get, so that placing one overwrites no other. */
static int copy_extras(starter *self, const pro_process_options *options) {
    pro_loop *loop = self->process->loop;
    pro_handle *const *handles = options->handles;
    size_t count = 0;
    for (; handles && handles[count]; count++)
        if (is_a_stream(options, handles[count])) /* it cannot be both closed and kept */
            return PRO_EINVAL;
    if (!count)
        return 0;
    pro_fd *copies = pro_loop_allocate(loop, count * sizeof *copies);
    if (!copies)
        return PRO_ENOMEM;
    int error = pro__share_handles(loop, handles, count, (unsigned)(STREAM_COUNT + count), copies);
    if (error) {
        pro_loop_free(loop, copies, count * sizeof *copies);
        return error;
    }
    self->command.extras = copies;
    self->command.extra_count = count;
    return 0;
}

/* Handles are closed last, so that a request which is refused leaves them as they were. */
static int open_streams(starter *self, const pro_process_options *options) {
    const pro_stdio streams[STREAM_COUNT] = {options->input, options->output, options->errors};
    int error = 0;
    for (int i = 0; !error && i < STREAM_COUNT; i++) {
        self->command.modes[i] = streams[i].mode;
        error = check_stream(self->process->loop, streams[i], i);
        if (!error && streams[i].handle)
            error = copy_stream(self, i, streams[i].handle);
        else if (!error && streams[i].mode == PRO_STDIO_PIPE)
            error = open_pipe(self, i);
    }
    if (!error)
        error = copy_extras(self, options);
    for (int i = 0; !error && i < STREAM_COUNT; i++)
        if (streams[i].handle)
            error = hand_over(self, i, streams[i].handle);
    return error;
}

static int prepare(pro_op *starting) {
    const pro_arg *args = pro_op_request(starting)->args;
    const pro_process_options *options = args[1].constant;
    const pro_process_options defaults = {0};
    options = options ? options : &defaults;
    starter *self = pro_op_state(starting);
    self->command =
        (os_command){.streams = {-1, -1, -1}, .own_process_group = options->own_process_group};
    int error = pro__command_copy(&self->command, &self->block_size, pro_op_loop(starting),
                                  args[0].constant, options);
    if (error)
        return error;
    self->process = pro__process_create(pro_op_loop(starting), options);
    return self->process ? open_streams(self, options) : PRO_ENOMEM;
}

static void start(pro_op *started) {
    starter *self = pro_op_state(started);
    self->call = (os_exchange){&self->command, &self->process->child};
    call_describe(op_of(started), CALL_START_CHILD)->data = &self->call;
    pro__call_issue(op_of(started));
}

static void release_process(void *process) {
    pro_process_release(process);
}

static bool step(op *starting, int64_t outcome) {
    starter *self = starting->state;
    if (outcome < 0) {
        pro__op_end_native(starting, outcome);
        return false;
    }
    pro__process_started(self->process);
    pro_op_finish(op_public(starting), pro_result_of_pointer(self->process, release_process));
    self->process = NULL;
    return false;
}

static void dispose(pro_op *starting) {
    starter *self = pro_op_state(starting);
    for (int i = 0; i < STREAM_COUNT; i++)
        if (self->command.streams[i] >= 0)
            call_on_stream(self, pro_op_loop(starting), CALL_CLOSE, i);
    pro__close_descriptors(pro_op_loop(starting), self->command.extras, self->command.extra_count);
    pro_loop_free(pro_op_loop(starting), self->command.extras,
                  self->command.extra_count * sizeof(pro_fd));
    pro_loop_free(pro_op_loop(starting), self->command.arguments, self->block_size);
    pro_process_release(self->process);
}

pro_request pro_process_start(const char *const *arguments, const pro_process_options *options) {
    static const core_class kind = {.request = {.name = "process_start",
                                                .state_size = sizeof(starter),
                                                .prepare = prepare,
                                                .start = start,
                                                .cancel = pro__call_cancel,
                                                .dispose = dispose},
                                    .step = step};
    return (pro_request){.kind = &kind.request,
                         .args = {{.constant = arguments}, {.constant = options}}};
}
