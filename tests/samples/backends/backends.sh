#!/usr/bin/env bash
# The client of several backends.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

test_sends_every_line_over_reused_connections() {
    start_server echo-handlers 0
    seq 500 >lines
    timeout "$patience" backends "127.0.0.1:$port" "127.0.0.1:$port" <lines >replies 2>report
    cmp lines replies
    # One each, unless the machine is so busy that an attempt times out.
    expect_equal "$(grep -c "^127.0.0.1:$port: [1-9] connects" report)" 2
}

test_loses_no_line_to_a_backend_that_is_down() {
    start_server echo-handlers unix:gone
    stop_server # its file stays, and refuses connections
    start_server echo-handlers 0
    seq 200 >lines
    timeout "$patience" backends unix:gone "127.0.0.1:$port" <lines >replies 2>report
    cmp lines replies
    expect_text report "^unix:gone: 0 connects, ([5-9]|[12][0-9]) failures$"
}

test_says_which_lines_failed_and_why() {
    start_server echo-handlers 0
    kill -STOP "$server_pid"
    expect_error 1 "^line 1: 127.0.0.1:$port: .*timed out" backends "127.0.0.1:$port" <<<hello
    kill -CONT "$server_pid"
    expect_error 1 '^line 1: no port: not a host and port' backends 'no port' <<<hello
    expect_error 1 'longer than the limit' backends "127.0.0.1:$port" <<<"$(printf '%05000d' 0)"
    expect_error 2 usage backends
}

run_case "$@"
