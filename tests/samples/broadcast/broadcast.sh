#!/usr/bin/env bash
# The broadcast sample.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

# expect_line DESCRIPTOR TEXT
expect_line() {
    local line
    read -r -t "$patience" line <&"$1"
    expect_equal "$line" "$2"
}

# Connects descriptors 4 and 3. A client that hears itself is subscribed.
join_two() {
    connect
    exec 4<&3
    echo first >&4
    expect_line 4 first
    connect
    echo second >&3
    expect_line 3 second
    expect_line 4 second
}

# Sends 32 MB from descriptor 3, which reads each megabyte back. Descriptor 4 reads nothing.
flood() {
    printf '%03999d\n' {1..250} >sent
    for _ in {1..32}; do
        cat sent >&3
        timeout "$patience" head -c 1000000 <&3 | cmp - sent
    done
}

expect_summary() {
    kill "$server_pid"
    expect_exit 0
    expect_text server.out "^$1\$"
}

test_passes_each_line_to_everyone_until_it_is_stopped() {
    start_server broadcast 0
    join_two
    echo '100%s <b>' >&4
    expect_line 3 '100%s <b>'
    expect_line 4 '100%s <b>'
    expect_summary '3 published, 0 dropped, 0 disconnected'
    read_until_closed
    expect_equal "$(<reply)" ""
}

test_disconnects_a_client_that_does_not_read() {
    start_server broadcast 0
    join_two
    flood
    expect_summary '8002 published, 0 dropped, 1 disconnected'
}

test_drops_lines_for_a_client_that_does_not_read() {
    start_server broadcast 0 drop
    join_two
    flood
    echo last >&3
    timeout "$patience" sed '/^last$/q' <&4 >received
    expect_equal "$(awk 'length != 3999' received)" last
    expect_summary "8003 published, $((8001 - $(wc -l <received))) dropped, 0 disconnected"
}

test_a_line_past_the_limit_ends_only_its_sender() {
    start_server broadcast 0
    join_two
    printf '%05000d\n' 0 >&3
    read_until_closed || true # it may be a reset
    echo after >&4
    expect_line 4 after
    expect_summary '3 published, 0 dropped, 0 disconnected'
}

test_explains_bad_arguments() {
    expect_error 2 usage broadcast
    expect_error 2 usage broadcast 0 keep
    start_server broadcast 0
    expect_error 1 'already in use' broadcast "$port"
    expect_summary '0 published, 0 dropped, 0 disconnected'
}

run_case "$@"
