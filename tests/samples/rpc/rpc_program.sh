#!/usr/bin/env bash
# `rpc` as people run it.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../../support/harness.sh"

stop_gracefully() {
    kill "$server_pid"
    expect_exit 0
}

test_every_method_answers() {
    start_server rpc serve 0
    rpc call --timeout 3600000 --trace 42 "localhost:$port" 'sleep 1' $'echo a  b\n\e' echo \
        'primes 1000' about | sort >replies
    expect_equal "$(head -4 replies)" $'1: awake\n2: a  b\\x0a\\x1b\n3: \n4: 168'
    expect_text replies '^5: trace 42, 3[0-9]{6} ms left$'
    expect_error 1 'call 1: no such method' rpc call --timeout 3600000 "127.0.0.1:$port" nothing
    expect_error 1 'call 1: invalid argument' rpc call --timeout 3600000 "127.0.0.1:$port" 'sleep x'
    expect_error 1 'timed out' rpc call --timeout 20 "127.0.0.1:$port" 'primes 4000000000'
    stop_gracefully
}

test_overload_is_refused_and_a_lost_server_fails_the_rest() {
    start_server rpc serve 0
    local calls=() status=0
    for _ in {1..11}; do calls+=('primes 4000000000'); done
    rpc call --timeout 3600000 "127.0.0.1:$port" "${calls[@]}" 'echo quick' >replies 2>errors &
    local client=$!
    eventually grep -qs '^12: quick$' replies
    eventually grep -qs 'call 11: overloaded' errors
    kill -KILL "$server_pid"
    expect_exit 137
    wait $client || status=$?
    expect_equal "$status $(grep -c 'the connection was lost' errors)" "1 10"
}

test_bad_arguments_are_explained() {
    expect_error 2 usage rpc
    expect_error 2 usage rpc call localhost:1
    expect_error 2 'not a port' rpc serve 65536
    expect_error 2 'localhost: not a host and port' rpc call localhost echo
    expect_error 2 'milliseconds' rpc call --timeout 1s localhost:1 echo
    expect_error 2 'options go before' rpc call localhost:1 echo --timeout 5
    expect_error 2 'too many calls' rpc call localhost:1 {0..256}
    rpc --help >help
    expect_text help 'primes N'
}

run_case "$@"
