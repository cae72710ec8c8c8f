/* pro_run_server and signals. Each test sends them to its own process. */
#include "support/test.h"

#include <signal.h>

static const pro_run_server_options stop_on_sigterm = {.stop_signals = PRO_SIGTERM};

static bool is_caught(int native) {
    struct sigaction current;
    CHECK_EQ(sigaction(native, NULL, &current), 0);
    return current.sa_handler != SIG_DFL;
}

/* Replies only once the signal has closed the listener. */
static int reply_after_signal(pro_handle *socket, void *listener) {
    raise(SIGTERM);
    while (pro_handle_fd(listener) >= 0)
        CHECK_OK(pro_yield());
    CHECK(!is_caught(SIGTERM));
    return pro_await(pro_write(socket, "bye", 3)).error;
}

static pro_result serve_one(pro_loop *loop, pro_handle *listener, const char *address, void *arg) {
    (void)arg;
    pro_result client = pro_block_on(loop, pro_connect(address, NULL));
    CHECK_OK(client);
    pro_serve_options options = {.grace = 600 * PRO_SECOND};
    pro_result served =
        pro_block_on(loop, pro_serve(listener, reply_after_signal, listener, &options));
    expect_text(client.handle, "bye");
    pro_result_release(&client);
    return served;
}

BARE_TEST(run_server, a_signal_stops_it_gracefully) {
    signal(SIGTERM, SIG_DFL);
    CHECK_OK(pro_run_server("0", serve_one, NULL, &stop_on_sigterm, NULL));
}

static pro_result accept_until_signal(pro_loop *loop, pro_handle *listener, const char *address,
                                      void *error) {
    (void)address;
    raise(SIGTERM); /* before the function has run the loop */
    CHECK_ERROR(pro_block_on(loop, pro_accept(listener)), PRO_ECANCELED);
    return pro_result_of_error(*(int *)error);
}

BARE_TEST(run_server, only_a_cancel_or_close_is_a_success_after_a_signal) {
    int errors[] = {PRO_ECANCELED, PRO_ECLOSED, PRO_EIO};
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        CHECK_ERROR(pro_run_server("0", accept_until_signal, &errors[i], &stop_on_sigterm, NULL),
                    errors[i] == PRO_EIO ? PRO_EIO : 0);
}

static pro_result run_idle_loop(pro_loop *loop, pro_handle *listener, const char *address,
                                void *caught) {
    (void)listener, (void)address;
    *(bool *)caught = is_caught(SIGTERM);
    return pro_result_of_error(pro_loop_run(loop)); /* the wait for a signal must not hold it */
}

BARE_TEST(run_server, catches_signals_only_when_asked_and_while_it_runs) {
    signal(SIGTERM, SIG_DFL);
    bool caught = true;
    CHECK_OK(pro_run_server("0", run_idle_loop, &caught, NULL, NULL));
    CHECK(!caught);
    CHECK_OK(pro_run_server("0", run_idle_loop, &caught, &stop_on_sigterm, NULL));
    CHECK(caught);
    CHECK(!is_caught(SIGTERM));
}
