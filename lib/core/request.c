/* Requests and results as values, and the requests that do nothing. */
#include "core/op.h"

/* In a request 0 means "no limit", so a limit of 0 is stored as one that has passed. */
static pro_time earlier_limit(pro_time current, pro_time limit) {
    if (limit == PRO_FOREVER)
        return current;
    limit = limit > 0 ? limit : -1;
    return current && current < limit ? current : limit;
}

pro_request pro_timeout(pro_request request, pro_time timeout) {
    request.timeout = earlier_limit(request.timeout, timeout);
    return request;
}

pro_request pro_deadline(pro_request request, pro_time deadline) {
    request.deadline = earlier_limit(request.deadline, deadline);
    return request;
}

pro_request pro_background(pro_request request) {
    request.flags |= REQUEST_BACKGROUND;
    return request;
}

bool pro_request_repeats(pro_request request) {
    return request.kind && request.kind->take;
}

void pro_request_discard(pro_request request) {
    if (request.kind && request.kind->discard)
        request.kind->discard(&request);
}

pro_result pro_result_of_error(int error) {
    return (pro_result){.error = error};
}

pro_result pro_result_of_number(int64_t number) {
    return (pro_result){.number = number, .type = PRO_VALUE_NUMBER};
}

pro_result pro_result_of_pointer(void *pointer, void (*destroy)(void *)) {
    return (pro_result){.pointer = pointer, .destroy = destroy, .type = PRO_VALUE_POINTER};
}

void pro_result_release(pro_result *result) {
    if (!result)
        return;
    pro_result held = *result;
    result->type = PRO_VALUE_NONE;
    result->number = 0;
    result->destroy = NULL;
    if (held.type == PRO_VALUE_HANDLE)
        pro_handle_release(held.handle);
    else if (held.type == PRO_VALUE_BUFFER && held.buffer)
        CONTAINER_OF(held.buffer, loop_buffer, lent)->loop->hooks->release_buffer(held.buffer);
    else if (held.type == PRO_VALUE_POINTER && held.destroy)
        held.destroy(held.pointer);
}

static void succeed(pro_op *started) {
    pro__op_end(op_of(started), 0);
}

static int given_error(pro_op *prepared) {
    return (int)op_of(prepared)->request.args[0].number;
}

static void wait_for_cancel(pro_op *started) {
    (void)started;
}

pro_request pro_nop(void) {
    static const pro_class kind = {.name = "nop", .start = succeed};
    return (pro_request){.kind = &kind};
}

pro_request pro_fail(int error) {
    static const pro_class kind = {.name = "fail", .prepare = given_error, .start = succeed};
    return (pro_request){.kind = &kind, .args = {{.number = error}}};
}

pro_request pro_never(void) {
    static const pro_class kind = {.name = "never", .start = wait_for_cancel};
    return (pro_request){.kind = &kind};
}
