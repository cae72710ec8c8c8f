#!/usr/bin/env bash
# The sample that passes its listeners to its successor.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

expect_echo() {
    local reply
    echo "$1" >&3
    read -rt "$patience" reply <&3
    expect_equal "$reply" "$1"
}

# Connects again and again until the file `enough` exists, and fails if any client does.
keep_connecting() {
    trap - EXIT
    local count=0
    while [[ -d $scratch && ! -e enough ]]; do
        connect
        expect_echo "client $((count += 1))"
        : >served
    done
}

without_connection() { exec "$@" 3>&-; }

test_no_client_fails_while_servers_take_over_from_each_other() {
    needs hand-over
    start_server hand-over 0 control
    local first_port=$port old
    keep_connecting &
    local clients=$!
    for _ in {1..5}; do
        old=$server_pid
        connect
        expect_echo before
        start_server without_connection hand-over 0 control
        expect_equal "$port" "$first_port"
        expect_echo 'still served by the old one'
        exec 3>&-
        wait "$old"
        rm -f served
        eventually test -e served
    done
    : >enough
    wait "$clients"
}

test_a_successor_that_fails_leaves_the_server_running() {
    needs hand-over python3
    start_server hand-over 0 control
    python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("control")'
    eventually grep -q 'a successor failed' server.err
    connect
    expect_echo hello
    stop_server
    expect_error 1 'left control behind' hand-over 0 control
    expect_error 2 'too long' hand-over 0 "$(printf '%0200d' 0)"
    expect_error 2 usage hand-over 0
}

run_case "$@"
