#include "methods.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool parse_number(const char *text, size_t size, uint64_t most, uint64_t *number) {
    errno = 0;
    *number = strtoull(text, NULL, 10);
    return size && strspn(text, "0123456789") == size && !errno && *number <= most;
}

pro_result method_echo(const rpc_invocation *call) {
    return rpc_body(call->body, call->body_size);
}

pro_result method_about(const rpc_invocation *call) {
    char text[80];
    snprintf(text, sizeof text, "trace %" PRIu64 ", %" PRId64 " ms left", call->trace,
             (call->deadline - pro_now()) / PRO_MILLISECOND);
    return rpc_body(text, strlen(text));
}

pro_result method_sleep(const rpc_invocation *call) {
    uint64_t ms;
    if (!parse_number(call->body, call->body_size, RPC_TIMEOUT_MAX_MS, &ms))
        return pro_result_of_error(PRO_EINVAL);
    pro_result slept = pro_await(pro_sleep((pro_time)ms * PRO_MILLISECOND));
    return slept.error ? slept : rpc_body("awake", strlen("awake"));
}

static bool is_prime(uint64_t number) {
    for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

pro_result method_primes(const rpc_invocation *call) {
    uint64_t limit;
    if (!parse_number(call->body, call->body_size, UINT32_MAX, &limit))
        return pro_result_of_error(PRO_EINVAL);
    uint64_t count = 0;
    for (uint64_t number = 2; number <= limit; number++) {
        if (pro_job_stopping(call->job))
            return pro_result_of_error(PRO_ECANCELED);
        count += is_prime(number);
    }
    char text[24];
    snprintf(text, sizeof text, "%" PRIu64, count);
    return rpc_body(text, strlen(text));
}
