#!/usr/bin/env bash
# The echo sample.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

test_answers_clients_independently() {
    start_server echo-handlers 0
    expect_equal "$(<server.out)" "listening on 127.0.0.1:$port ($PROACTOR_BACKEND)"
    local idle round line
    idle=$(server_descriptors)
    connect
    exec 4<&3
    connect
    for round in 1 2 3; do
        echo "first $round" >&4
        echo "second $round" >&3
        read -r -t "$patience" line <&3
        expect_equal "$line" "second $round"
        read -r -t "$patience" line <&4
        expect_equal "$line" "first $round"
    done
    exec 3>&- 4>&-
    eventually server_descriptors_are "$idle"
}

test_returns_a_large_stream_intact() {
    start_server echo-handlers 0
    head -c 16M /dev/urandom >sent
    connect
    cat sent >&3 &
    timeout "$patience" head -c 16M <&3 >received
    wait $!
    cmp sent received
}

test_stops_reading_from_a_client_that_does_not_read() {
    start_server echo-handlers 0
    local idle status=0
    idle=$(server_descriptors)
    connect
    timeout 1 head -c 256M /dev/zero >&3 || status=$?
    expect_equal $status 124
    exec 3>&- # with data unread, so the server's send meets a reset
    eventually server_descriptors_are "$idle"
}

run_case "$@"
