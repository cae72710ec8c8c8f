/* pro_run_server: its addresses, its errors and its clean-up. */
#include "support/test.h"

typedef struct call_record {
    pro_result outcome; /* what the function returns */
    unsigned calls;
    char address[PRO_ADDRESS_TEXT_SIZE];
    int no_delay;
    uint32_t turn_budget;
} call_record;

static pro_result record(pro_loop *loop, pro_handle *listener, const char *address, void *arg) {
    call_record *seen = arg;
    seen->calls++;
    CHECK(pro_handle_loop(listener) == loop);
    pro_address bound = address_of(listener);
    CHECK_TEXT(address, pro_address_format(&bound, seen->address));
    CHECK(pro_address_port(&bound) != 0);
    CHECK_OK(pro_socket_get(listener, PRO_SOCKET_NO_DELAY, &seen->no_delay));
    seen->turn_budget = pro_loop_describe(loop).turn_budget;
    pro_result client = pro_block_on(loop, pro_connect(address, NULL));
    CHECK_OK(client);
    pro_result_release(&client);
    return seen->outcome;
}

BARE_TEST(run_server, listens_on_a_port_or_an_address) {
    const char *addresses[] = {"0", "000", "127.0.0.1:0", "localhost:0"};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        call_record seen = {0};
        pro_reason why = {"stale"};
        CHECK_OK(pro_run_server(addresses[i], record, &seen, NULL, &why));
        CHECK_EQ(seen.calls, 1);
        CHECK_CONTAINS(seen.address, "127.0.0.1:");
        CHECK_TEXT(why.text, "");
    }
}

BARE_TEST(run_server, passes_its_options_on) {
    call_record seen = {0};
    pro_run_server_options options = {.loop = &(pro_loop_options){.turn_budget = 7},
                                      .socket.no_delay = true};
    CHECK_OK(pro_run_server("0", record, &seen, &options, NULL));
    CHECK(seen.no_delay);
    CHECK_EQ(seen.turn_budget, 7);
}

static void expect_refusal(const char *address, const pro_run_server_options *options, int error,
                           const char *message) {
    call_record seen = {0};
    pro_reason why;
    CHECK_ERROR(pro_run_server(address, record, &seen, options, &why), error);
    CHECK_CONTAINS(why.text, message);
    CHECK_ERROR(pro_run_server(address, record, &seen, options, NULL), error);
    CHECK_EQ(seen.calls, 0);
}

BARE_TEST(run_server, names_a_bad_address) {
    const char *ports[] = {"", "65536", "-1", "+0", " 0", "80x", "18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(ports); i++)
        expect_refusal(ports[i], NULL, PRO_EADDRESS, "' is not a port");
    expect_refusal("127.0.0.1:65536", NULL, PRO_EADDRESS, "'127.0.0.1:65536': not an address");
    expect_refusal(NULL, NULL, PRO_EADDRESS, "expected one port or address");
    char huge[2000] = {0};
    memset(huge, '9', sizeof huge - 1);
    expect_refusal(huge, NULL, PRO_EADDRESS, "' is not a port");
    memcpy(huge, "unix:", sizeof "unix:" - 1);
    expect_refusal(huge, NULL, PRO_EADDRESS, "name too long");
}

TEST(run_server, names_the_step_that_failed) {
    pro_address busy = address_of(tcp_listener(loop));
    char text[PRO_ADDRESS_TEXT_SIZE];
    pro_address_format(&busy, text);
    expect_refusal(text, NULL, PRO_EADDRINUSE, "cannot listen on 127.0.0.1:");
    expect_refusal(strchr(text, ':') + 1, NULL, PRO_EADDRINUSE, "cannot listen on port ");
    pro_run_server_options options = {.loop = &(pro_loop_options){.backend = "absent"}};
    expect_refusal("0", &options, PRO_EBACKEND, "absent");
    options = (pro_run_server_options){.stop_signals = PRO_SIGKILL};
    expect_refusal("0", &options, PRO_EINVAL, "cannot wait for signals");
    CHECK_ERROR(pro_run_server("0", NULL, NULL, NULL, NULL), PRO_EINVAL);
}

BARE_TEST(run_server, a_cancel_without_a_signal_is_a_failure) {
    call_record seen = {.outcome.error = PRO_ECANCELED};
    pro_reason why;
    CHECK_ERROR(pro_run_server("0", record, &seen, NULL, &why), PRO_ECANCELED);
    CHECK_TEXT(why.text, "cannot serve on port 0: cancelled");
}

static pro_result leave_an_accept(pro_loop *loop, pro_handle *listener, const char *address,
                                  void *accepting) {
    (void)address;
    pro_submit(loop, &((probe *)accepting)->op, pro_accept(listener), probe_record, accepting);
    return (pro_result){.type = PRO_VALUE_HANDLE, .handle = pro_handle_retain(listener)};
}

/* The fixture fails the test if the handle in the result leaks. */
BARE_TEST(run_server, cleans_up_wherever_memory_runs_out) {
    pro_run_server_options options = {.loop = &(pro_loop_options){.allocator = test_allocator()},
                                      .stop_signals = PRO_SIGINT};
    bool refused = true;
    for (uint64_t allowed = 0; refused; allowed++) {
        probe accepting = {0};
        pro_reason why;
        memory_fail_after(allowed);
        int error = pro_run_server("0", leave_an_accept, &accepting, &options, &why);
        refused = memory_restore();
        CHECK_ERROR(error, refused && error ? PRO_ENOMEM : 0);
        CHECK_EQ(why.text[0] != '\0', error != 0);
        CHECK(error || accepting.finals == 1);
        CHECK_EQ(memory_in_use(), 0);
    }
}
